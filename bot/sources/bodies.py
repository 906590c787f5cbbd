"""What a worker does with a request's body: inflate it, decode it, strip its secrets and pack its spans."""

from collections.abc import Callable
from typing import NamedTuple

from analyzers.traces import Decoded, Span, TooLarge
from analyzers.traces.limits import MAX_BODY_BYTES, inflate
from bot.privacy import RecentSecrets, scrub, strip_secrets
from bot.store.packing import Batch, pack

TOO_LARGE = f"the body is over {MAX_BODY_BYTES >> 20} MiB, once inflated; send smaller batches"

Decoder = Callable[[bytes], Decoded]

_recent = RecentSecrets()  # Requests go to the same worker whenever it is free.


class Parcel(NamedTuple):
    batches: list[Batch]
    problems: list[str]
    other_logs: int
    cut_traces: list[str]


def read_body(body: bytes, is_compressed: bool, decode: Decoder, salt: bytes) -> Parcel:
    if is_compressed:  # Not left to aiohttp, which takes gzip that is cut short for the whole.
        body = inflate(body, MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise TooLarge(TOO_LARGE)
    decoded = decode(body)
    del body  # The spans take as much again.
    problems = [scrub(problem) for problem in decoded.problems]
    return Parcel(stripped_and_packed(decoded.spans, salt), problems, decoded.other_logs, decoded.cut_traces)


def stripped_and_packed(spans: list[Span], salt: bytes) -> list[Batch]:
    return pack(strip_secrets(spans, salt, _recent))
