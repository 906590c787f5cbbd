"""What input is refused. The bounds are all well above real use, and docs/formats.md states them."""

import gzip
import io
import zlib

MAX_BODY_BYTES = 64 * 2**20  # After inflating. The size that the OTLP specification suggests.
MAX_SPANS_PER_RUN = 50_000  # A 300-step loop has 600 to 4,000, depending on the framework.
MAX_SPAN_BYTES = 32 * 2**20  # A transcript is one span, and a model's whole context is about 4 MiB.
MAX_NESTING = 100  # LangChain's deepest envelopes reach about 15.
MAX_RESOURCE_BYTES = 4096  # A Kubernetes pod's attributes take about 1,500.
MAX_SCOPE_LENGTH = 100  # The name of an instrumentation has up to 60 characters.
MAX_ID_LENGTH = 256  # A UUID has 36 characters.

# An empty span or list costs two bytes to send and a hundred or more to hold, so bytes alone bound nothing.
MAX_SPANS_PER_BODY = 100_000
MAX_VALUES_PER_BODY = 3_000_000

GZIP_MAGIC = b"\x1f\x8b"


class BadInput(ValueError):
    """The input is in no format that we read, or breaks its format's rules. Never repeats the content."""


class TooLarge(BadInput):
    """The input is past one of the limits above."""


def unknown_format() -> BadInput:
    return BadInput(
        "no known format: expected a transcript with `messages` or `contents`, `steps` that each have a `kind`, OTLP, "
        "a Langfuse, LangSmith, Phoenix or LiteLLM export, or a Claude Code or Codex session"
    )


def require_within(count: int, limit: int, what: str, body_bytes: int = 0) -> None:
    """A file that is larger than any request may hold proportionally more."""
    allowed = limit * (1 + body_bytes // (MAX_BODY_BYTES + 1))
    if count > allowed:
        raise TooLarge(f"more than {allowed:,} {what}; send less at a time")


def too_deep() -> TooLarge:
    return TooLarge(f"nested more than {MAX_NESTING} levels deep")


def inflate(data: bytes | bytearray, most: int) -> bytes:
    """The first `most` bytes of gzip or zlib data, so that a small bomb cannot fill the memory."""
    try:
        if data.startswith(GZIP_MAGIC):
            return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
        inflater = zlib.decompressobj()
        inflated = inflater.decompress(data, most)
        if inflater.eof or len(inflated) == most:
            return inflated
    except (gzip.BadGzipFile, EOFError, zlib.error):
        pass
    raise BadInput("the gzip or deflate data is damaged or cut short")
