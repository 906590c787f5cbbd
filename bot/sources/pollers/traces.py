"""Which traces a platform has, and each of them whole and ready to be stored."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from analyzers.traces import Span, normal_id
from analyzers.traces.limits import MAX_ID_LENGTH
from bot.privacy import strip_secrets
from bot.sources.pollers.platform import Platform, Sighting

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


async def prepare(
    platform: Platform, spans: list[Span], trace_ids: Sequence[str], salt: bytes
) -> dict[str, list[Span]]:
    """The spans of each trace that was asked for, linked to its page and stripped of secrets."""
    traces: dict[str, list[Span]] = {normal_id(trace_id): [] for trace_id in trace_ids}
    for span in spans:
        traces.get(normal_id(span.trace_id), []).append(span)

    def ready(trace: list[Span]) -> list[Span]:
        if link := trace and re.sub("//[^/]*@", "//", platform.link(trace[0]), count=1):
            trace = [replace(span, resource=span.resource | {"agentrun.url": link}) for span in trace]
        return strip_secrets(trace, salt)

    return await asyncio.to_thread(lambda: {trace_id: ready(traces[normal_id(trace_id)]) for trace_id in trace_ids})
