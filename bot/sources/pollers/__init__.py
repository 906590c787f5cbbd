"""Fetching runs from the platforms where they already live. docs/sources.md describes each."""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import aclosing
from typing import NamedTuple

from analyzers.traces import Span
from bot.config import DAY, Config
from bot.sources.pollers import importer
from bot.sources.pollers.importer import Importer
from bot.sources.pollers.platform import Environment, Platform, SourceError, Unreadable
from bot.sources.pollers.platforms import PLATFORMS
from bot.store import Db, Store, Unavailable, outbox, sources, spans
from bot.store.packing import Batch
from bot.workers import Workers

__all__ = ["Pollers", "Probe", "SourceError", "probe"]

log = logging.getLogger(__name__)

DEFAULT_POLL_SECONDS = 30
# Someone is waiting for the answer to a look-up or a probe.
PATIENCE_SECONDS = 20
PROBED_SECONDS = 24 * 3600
# With the back-off, about three minutes at the usual interval: longer than a platform's restart.
FAILURES_BEFORE_NOTICE = 3
MAX_BACKOFF_INTERVALS = 10


class Probe(NamedTuple):
    name: str
    ok: bool
    detail: str  # What was found, or what is wrong and how to mend it.


class Pollers:
    """Every source that the environment configures. Raises ConfigError if one is half set."""

    def __init__(self, store: Store, config: Config, workers: Workers, env: Mapping[str, str] = os.environ) -> None:
        self._store = store
        self._workers = workers
        self._platforms = _configured(env)
        self.names = [platform.name for platform in self._platforms]
        interval = Environment(env).number("AGENTRUN_POLL_SECONDS") or DEFAULT_POLL_SECONDS
        self._pollers = [Poller(platform, store, config, workers, interval) for platform in self._platforms]

    async def run(self, stop: asyncio.Event) -> None:
        """A pass that is cut short loses nothing: the next start does it again."""
        targets = {platform.name: platform.target for platform in self._platforms}
        await self._store.write(sources.activate, targets, time.time())
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(poller.run()) for poller in self._pollers]
            await stop.wait()
            for task in tasks:
                task.cancel()

    async def fetch(self, trace_id: str) -> list[str]:
        """Ask each source for a trace, store it as history, and return the ids that were stored."""
        if not importer.is_id(trace_id):
            return []
        found = await asyncio.gather(*(self._find(platform, trace_id) for platform in self._platforms))
        return (
            await self._store.write(_add_history, [batch for batches in found for batch in batches])
            if any(found)
            else []
        )

    async def backfill(self, since: float, until: float, progress: Callable[[str, float], None]) -> None:
        """Store as history the runs with a span that started between two times. Raises SourceError.

        `progress` gets a source's name and the share of it that is done, from 0 to 1.
        """
        for platform in self._platforms:
            try:
                await self._backfill(platform, since, until, progress)
            except SourceError as error:
                raise SourceError(f"cannot read runs from {platform.name}: {error}") from None

    async def close(self) -> None:
        for platform in self._platforms:
            await platform.aclose()

    async def _find(self, platform: Platform, trace_id: str) -> list[Batch]:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                found = await platform.find(trace_id)
            return await self._prepared(platform, found, [trace_id])
        except (SourceError, TimeoutError) as error:
            log.warning("Cannot look up a trace in %s: %s", platform.name, str(error) or "no answer in time")
            return []

    async def _prepared(self, platform: Platform, found: list[Span], trace_ids: list[str]) -> list[Batch]:
        ready = await importer.prepare(platform, found, trace_ids, self._store.salt, self._workers)
        return [batch for fetched in ready.values() for batch in fetched.batches]

    async def _backfill(
        self, platform: Platform, since: float, until: float, progress: Callable[[str, float], None]
    ) -> None:
        slices = list(importer.slices(platform, since, until))
        for done, (start, end) in enumerate(slices):
            listing = importer.listing(platform, start, end, roots_only=False)
            trace_ids = list({listed.trace_id: None async for page in listing for listed in page})
            batches = importer.batches(platform, trace_ids[::-1])  # Platforms list the newest first.
            for number, batch in enumerate(batches):
                progress(platform.name, (done + number / len(batches)) / len(slices))
                await self._backfill_traces(platform, list(batch))
            progress(platform.name, (done + 1) / len(slices))

    async def _backfill_traces(self, platform: Platform, trace_ids: list[str]) -> None:
        try:
            ready = await self._prepared(platform, await platform.traces(trace_ids), trace_ids)
        except Unreadable as error:
            if len(trace_ids) == 1:
                log.warning("Left out trace %s of %s: %s", trace_ids[0], platform.name, error)
                return
            for trace_id in trace_ids:
                await self._backfill_traces(platform, [trace_id])
        else:
            await self._store.write(_add_history, ready)


class Poller:
    """Polls one source for as long as the bot runs, and tells the channel when it keeps failing."""

    def __init__(self, platform: Platform, store: Store, config: Config, workers: Workers, interval: float) -> None:
        self._name = platform.name
        self._store = store
        self._channel = config.defaults.channel
        self._interval = interval
        self._importer = Importer(platform, store, workers, interval, reach=config.retention.content_days * DAY)

    async def run(self) -> None:
        intervals = 1
        while True:
            started = time.monotonic()
            try:
                reached = await self.poll(time.time())
            except Unavailable as error:
                log.warning("Cannot store what %s has just now: %s", self._name, error)
                reached = True
            if reached:
                intervals = 1
                await asyncio.sleep(started + self._interval - time.monotonic())
            else:
                intervals = min(2 * intervals, MAX_BACKOFF_INTERVALS)
                await asyncio.sleep(intervals * self._interval)

    async def poll(self, now: float) -> bool:
        """Make one pass and note how it went. False if it broke off."""
        failure = None
        try:
            await self._importer.poll(now)
        except SourceError as error:
            failure = str(error)
        except Unavailable:
            raise
        except Exception as error:
            log.exception("Polling %s went wrong", self._name)
            failure = f"an unexpected {type(error).__name__}: see the log"
        await self._store.write(self._note, failure, now)
        return failure is None

    def _note(self, db: Db, failure: str | None, now: float) -> None:
        position = sources.position(db, self._name)
        if error := failure or position.fetch_error:
            log.warning("Cannot read runs from %s: %s", self._name, error)
            sources.fail(db, self._name, error)
            if position.failures + 1 == FAILURES_BEFORE_NOTICE:
                text = f"Cannot read runs from {self._name}: {error}. They are not being checked; I will keep trying."
                outbox.notify(db, self._channel, text, now)
        else:
            sources.succeed(db, self._name, now)
            if position.failures >= FAILURES_BEFORE_NOTICE:
                text = f"{self._name} has recovered. The runs that were missed are being checked."
                outbox.notify(db, self._channel, text, now)


async def probe(env: Mapping[str, str] = os.environ) -> list[Probe]:
    """Try each configured source's address and keys, storing nothing."""
    return list(await asyncio.gather(*map(_probe, _configured(env))))


async def _probe(platform: Platform) -> Probe:
    now = time.time()
    try:
        async with aclosing(platform), asyncio.timeout(PATIENCE_SECONDS):
            async for page in importer.listing(platform, now - PROBED_SECONDS, now, roots_only=False):
                if page:
                    await platform.traces([page[0].trace_id])
                    return Probe(platform.name, True, "its runs can be read")
    except (SourceError, TimeoutError) as error:
        return Probe(platform.name, False, str(error) or "it did not answer in time, or is at its rate limit")
    return Probe(platform.name, True, "it answers, but has no runs from the last day")


def _configured(env: Mapping[str, str]) -> list[Platform]:
    return [platform for kind in PLATFORMS if (platform := kind.configured(Environment(env)))]


def _add_history(db: Db, found: Iterable[Batch]) -> list[str]:
    """Each batch is one trace."""
    kept = [batch for batch in found if not sources.is_forgotten(db, batch.traces[0].trace_id)]
    return [batch.traces[0].trace_id for batch in kept if not spans.add(db, batch, time.time(), backfill=True)]
