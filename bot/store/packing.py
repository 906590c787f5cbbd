"""Spans in the form in which they are stored. Packing needs no database, so a worker does it."""

import hashlib
import zlib
from collections.abc import Iterable
from contextlib import suppress

import msgspec
import zstandard
from msgspec import Struct
from pyfastcdc import FastCDC

from analyzers.traces import Span, by_trace, sender_and_session

# Smaller chunks find more repeats, but compress worse and make longer lists.
CHUNK_BYTES = 4096
# A smaller span is compressed whole.
CHUNKED_FROM = 2 * CHUNK_BYTES
# Other senders wait while a batch is written.
BATCH_SPANS = 2000
BATCH_BYTES = 4 << 20

_encode = msgspec.msgpack.Encoder().encode


class PackedSpan(Struct, array_like=True, gc=False):
    span_id: str
    size: int  # As MessagePack.
    body: bytes | list[bytes]  # Compressed, or the digests of its chunks.


class PackedTrace(Struct, array_like=True, gc=False):
    trace_id: str  # As it was sent.
    spans: list[PackedSpan]
    has_root: bool = False
    session: str | None = None  # A hash, as is the next.
    sender: int = 0


class Batch(Struct, array_like=True, gc=False):
    """Whole traces, as far as one request holds them."""

    traces: list[PackedTrace] = []
    chunks: dict[bytes, bytes] = {}  # Compressed, by digest.
    size: int = 0  # Compressed.


def pack(spans: Iterable[Span]) -> list[Batch]:
    """For spans whose secrets have been stripped."""
    packers: list[Packer] = []
    for trace in by_trace(spans).values():
        if not packers or packers[-1].is_full:
            packers.append(Packer())
        packers[-1].add(list(trace.values()))
    return [packer.batch for packer in packers]


class Packer:
    def __init__(self) -> None:
        self.batch = Batch()
        self._spans = 0
        self._compress = zstandard.ZstdCompressor().compress
        self._cut = FastCDC(CHUNK_BYTES).cut_buf

    @property
    def is_full(self) -> bool:
        return self._spans >= BATCH_SPANS or self.batch.size >= BATCH_BYTES

    def add(self, trace: list[Span]) -> None:
        sender = session = ""
        with suppress(Exception):  # Its review will say what is wrong with it, and no other trace is refused for it.
            sender, session = sender_and_session(trace)
        self.batch.traces.append(
            PackedTrace(
                trace[0].trace_id,
                [self.packed(span) for span in trace],
                has_root=any(span.is_root for span in trace),
                session=_digest(session.encode()).hex() if session else None,
                sender=zlib.crc32(sender.encode()),
            )
        )

    def packed(self, span: Span) -> PackedSpan:
        self._spans += 1
        whole = _encode(span)
        if len(whole) < CHUNKED_FROM:
            return PackedSpan(span.span_id, len(whole), self._compressed(whole))
        digests = []
        for chunk in self._cut(whole):
            digests.append(digest := _digest(chunk.data))
            if digest not in self.batch.chunks:
                self.batch.chunks[digest] = self._compressed(chunk.data)
        return PackedSpan(span.span_id, len(whole), digests)

    def _compressed(self, data: bytes | memoryview) -> bytes:
        compressed = self._compress(data)
        self.batch.size += len(compressed)
        return compressed


def _digest(data: bytes | memoryview) -> bytes:
    return hashlib.sha256(data).digest()[:16]
