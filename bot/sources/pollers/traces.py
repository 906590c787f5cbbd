"""Which traces a platform has, and each of them whole and ready to be stored."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from analyzers.traces import Span, normal_id
from analyzers.traces.dialects import gathered
from analyzers.traces.limits import MAX_ID_LENGTH
from bot.sources.bodies import stripped_and_packed
from bot.sources.pollers.errors import Unreadable
from bot.sources.pollers.platform import Platform, Sighting
from bot.store.packing import Batch
from bot.workers import OutOfTime, WorkerDied, Workers

T = TypeVar("T")

# A long stretch of time is listed in slices, so that memory is bounded and a restart repeats little.
SLICE_SECONDS = 24 * 3600


def slices(platform: Platform, since: float, until: float) -> Iterator[tuple[float, float]]:
    while platform.lists_by_time and since + SLICE_SECONDS < until:
        yield since, (since := since + SLICE_SECONDS)
    yield since, until


def batches(platform: Platform, traces: Sequence[T]) -> list[Sequence[T]]:
    size = platform.traces_per_fetch
    return [traces[first : first + size] for first in range(0, len(traces), size)]


def is_id(text: str) -> bool:
    return 0 < len(text) <= MAX_ID_LENGTH and text.isprintable() and bool(text.strip(". -"))


async def listing(platform: Platform, since: float, until: float, *, roots_only: bool) -> AsyncIterator[list[Sighting]]:
    async for page in platform.sightings(since, until, roots_only=roots_only):
        yield [sighting for sighting in page if is_id(sighting.trace_id)]


class Fetched(NamedTuple):
    """One trace, ready to be stored."""

    batches: list[Batch]  # None at all if the platform does not have it.
    ended_at: float  # Its latest time.
    has_ended: bool


async def prepare(
    platform: Platform, spans: list[Span], trace_ids: Sequence[str], salt: bytes, workers: Workers
) -> dict[str, Fetched]:
    """Each trace that was asked for, linked to its page and stripped of secrets."""
    traces: dict[str, list[Span]] = {normal_id(trace_id): [] for trace_id in trace_ids}
    for span in spans:
        traces.get(normal_id(span.trace_id), []).append(span)

    async def ready(trace: list[Span]) -> Fetched:
        if link := trace and re.sub("//[^/]*@", "//", platform.link(trace[0]), count=1):
            trace = [replace(span, resource=span.resource | {"agentrun.url": link}) for span in trace]
        try:
            batches = await workers.run(0, stripped_and_packed, trace, salt) if trace else []
        except (OutOfTime, MemoryError, WorkerDied):
            raise Unreadable("a trace takes more time or memory to read than it may") from None
        has_ended = any(span.end is not None for span in gathered(trace) if span.is_root)
        return Fetched(batches, max((span.end or span.start or 0 for span in trace), default=0), has_ended)

    return {trace_id: await ready(traces[normal_id(trace_id)]) for trace_id in trace_ids}
