"""One pass over a source: list what is new, fetch those traces whole, and move the cursor with them.

No platform can list by when data arrived, only by when a span started. So each pass lists a little way back, an
occasional sweep looks further back, and a trace that has not ended is fetched again from time to time.
"""

import logging
import re
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from msgspec import msgpack
from msgspec.structs import replace

from analyzers.traces import Span, normal_id
from analyzers.traces.dialects import gathered
from analyzers.traces.limits import MAX_ID_LENGTH
from bot.sources.bodies import stripped_and_packed
from bot.sources.pollers.platform import ListedSpan, Platform, SourceError, Unreadable
from bot.store import Db, Store, counters, sources, spans
from bot.store.packing import Batch
from bot.store.sources import Awaited, Position, mark_of
from bot.workers import OutOfTime, WorkerDied, Workers

log = logging.getLogger(__name__)
T = TypeVar("T")

# An exporter holds a span for a few seconds, and a platform takes some more to show it.
OVERLAP_SECONDS = 120
PASSES_PER_SWEEP = 10
# A sweep lists all spans this far back: Langfuse shows older senders' spans up to 15 minutes late.
LATE_SECONDS = 20 * 60
# It lists roots this far back: a root is sent when its run ends, and a run may properly last two hours.
LONG_RUN_SECONDS = 3 * 3600
# A trace that has not ended is given up after this long without a new span.
OPEN_SECONDS = 24 * 3600
# Waits double, so at the usual interval a trace is tried for more than a day.
MAX_FETCH_FAILURES = 12
# What an address that lists everything has not shown for this long is taken to be gone from it.
UNLISTED_SECONDS = 30 * 24 * 3600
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


async def listing(
    platform: Platform, since: float, until: float, *, roots_only: bool
) -> AsyncIterator[list[ListedSpan]]:
    async for page in platform.list_spans(since, until, roots_only=roots_only):
        yield [listed for listed in page if is_id(listed.trace_id)]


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
            size = sum(len(msgpack.encode(span)) for span in trace)
            batches = await workers.run(size, stripped_and_packed, trace, salt) if trace else []
        except (OutOfTime, MemoryError, WorkerDied):
            raise Unreadable("a trace takes more time or memory to read than it may") from None
        has_ended = any(span.end is not None for span in gathered(trace) if span.is_root)
        return Fetched(batches, max((span.end or span.start or 0 for span in trace), default=0), has_ended)

    return {trace_id: await ready(traces[normal_id(trace_id)]) for trace_id in trace_ids}


@dataclass
class _Wanted:
    trace: Awaited
    marks: list[int] = field(default_factory=list)  # Of its new spans, if a listing showed any.
    ended_at: float = 0  # The latest end among those; infinite if one is still going.


@dataclass(frozen=True)
class _Progress:
    cursor: float | None = None
    swept_at: float | None = None


class Importer:
    def __init__(self, platform: Platform, store: Store, workers: Workers, interval: float, reach: float) -> None:
        """After downtime, it goes back `reach` seconds at most."""
        self._platform = platform
        self._name = platform.name
        self._store = store
        self._workers = workers
        self._interval = interval
        self._reach = reach

    async def poll(self, now: float) -> None:
        position = await self._store.read(sources.position, self._name)
        if not self._platform.lists_by_time:
            await self._import(await self._list(0, now), position, now, _Progress(cursor=now))
            await self._store.write(sources.prune, self._name, now - UNLISTED_SECONDS)
        else:
            cursor = min(max(position.cursor or position.first_at, now - self._reach), now)
            for since, until in slices(self._platform, cursor - OVERLAP_SECONDS, now):
                await self._import(await self._list(since, until), position, now, _Progress(cursor=until))
            if position.swept_at is None or abs(now - position.swept_at) >= PASSES_PER_SWEEP * self._interval:
                await self._sweep(position, cursor, now)
        await self._fetch_awaited(position, now)

    async def _sweep(self, position: Position, cursor: float, now: float) -> None:
        """List what started before this pass's own listing, and may have arrived since the last sweep."""
        swept_at = min(max(position.swept_at or position.first_at, cursor - OPEN_SECONDS), cursor)
        wanted = await self._list(swept_at - LATE_SECONDS, cursor - OVERLAP_SECONDS)
        await self._import(wanted, position, now, _Progress())
        wanted = await self._list(swept_at - LONG_RUN_SECONDS, swept_at - LATE_SECONDS, roots_only=True)
        await self._import(wanted, position, now, _Progress(swept_at=now))
        await self._store.write(sources.prune, self._name, now - LONG_RUN_SECONDS)

    async def _list(self, since: float, until: float, *, roots_only: bool = False) -> list[_Wanted]:
        """The traces that have spans which are new to us, oldest first."""
        wanted: dict[str, _Wanted] = {}
        async for page in listing(self._platform, since, until, roots_only=roots_only):
            marked = {mark_of(f"{listed.trace_id} {listed.version}"): listed for listed in page}
            for mark in await self._store.write(sources.unseen, self._name, marked, until):
                trace_id, _, end = marked[mark]
                entry = wanted.setdefault(trace_id, _Wanted(Awaited(trace_id, until)))
                entry.marks.append(mark)
                entry.ended_at = max(entry.ended_at, end or float("inf"))
        return sorted(wanted.values(), key=lambda entry: entry.ended_at)

    async def _import(self, wanted: list[_Wanted], position: Position, now: float, progress: _Progress) -> None:
        """History is only queued, so that however much there is, it never holds up a new run."""
        queued_before = position.first_at if self._platform.lists_by_time else 0
        if history := [entry for entry in wanted if entry.ended_at < queued_before]:
            await self._store.write(self._queue, history, now)
        *earlier, last = batches(self._platform, wanted[len(history) :]) or [[]]
        for batch in earlier:
            await self._fetch(batch, position, now, _Progress())
        await self._fetch(last, position, now, progress)

    async def _fetch_awaited(self, position: Position, now: float) -> None:
        deadline = time.monotonic() + self._interval
        while due := await self._store.read(sources.due, self._name, now, self._platform.traces_per_fetch):
            # One that has failed goes alone, in case it was the one that spoilt its batch.
            batch = [trace for trace in due if not trace.failures] if not due[0].failures else due[:1]
            await self._fetch([_Wanted(trace) for trace in batch], position, now, _Progress())
            if time.monotonic() > deadline:
                break

    async def _fetch(self, batch: Sequence[_Wanted], position: Position, now: float, progress: _Progress) -> None:
        trace_ids = [entry.trace.trace_id for entry in batch]
        try:
            found = await self._platform.traces(trace_ids) if batch else []
            ready = await prepare(self._platform, found, trace_ids, self._store.salt, self._workers)
        except SourceError as error:
            await self._store.write(self._put_off, batch, error, now)
            if not isinstance(error, Unreadable):
                raise
            ready, batch = {}, []
        await self._store.write(self._save, batch, ready, position, now, progress)

    def _queue(self, db: Db, history: list[_Wanted], now: float) -> None:
        for entry in history:
            sources.see(db, self._name, entry.marks, now)
            sources.await_trace(db, self._name, entry.trace, due_at=entry.ended_at)

    def _put_off(self, db: Db, batch: Sequence[_Wanted], error: SourceError, now: float) -> None:
        """A trace that cannot be fetched waits its turn on disk, so the cursor can pass it."""
        for entry in batch:
            trace = entry.trace
            sources.see(db, self._name, entry.marks, now)
            if not trace.failures:
                sources.set_fetch_error(db, self._name, str(error))
            if trace.failures < MAX_FETCH_FAILURES:
                due_at = now + self._interval * 2**trace.failures
                sources.await_trace(db, self._name, trace._replace(failures=trace.failures + 1), due_at)
            else:
                log.error("Gave up on trace %s of %s: %s", trace.trace_id, self._name, error)
                sources.release(db, self._name, trace.trace_id)
                counters.add(db, "traces_not_fetched")

    def _save(
        self,
        db: Db,
        batch: Sequence[_Wanted],
        ready: dict[str, Fetched],
        position: Position,
        now: float,
        progress: _Progress,
    ) -> None:
        for entry in batch:
            trace_id, changed_at, _ = entry.trace
            sources.see(db, self._name, entry.marks, now)
            sources.release(db, self._name, trace_id)
            if sources.is_forgotten(db, trace_id):
                continue
            fetched = ready[trace_id]
            is_history = self._is_history(fetched, position)
            self._store.require_room(db, sum(packed.size for packed in fetched.batches))
            if any(spans.add(db, packed, time.time(), backfill=is_history) for packed in fetched.batches):
                log.warning("Trace %s of %s is over the limit for one run", trace_id, self._name)
                continue
            if fetched.batches and not is_history:
                sources.make_live(db, trace_id, time.time())
            if self._platform.lists_by_time and not fetched.has_ended and now - changed_at < OPEN_SECONDS:
                due_at = now + max(self._interval, now - changed_at)
                sources.await_trace(db, self._name, Awaited(trace_id, changed_at), due_at)
        if batch:
            sources.set_fetch_error(db, self._name, None)
        sources.advance(db, self._name, progress.cursor, progress.swept_at)

    def _is_history(self, trace: Fetched, position: Position) -> bool:
        if not self._platform.lists_by_time and position.cursor is not None:
            return False  # It was not in the first reply, whatever its times say.
        return trace.ended_at < position.first_at
