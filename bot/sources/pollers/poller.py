"""Polls one source for as long as the bot runs, and tells the channel when it keeps failing."""

import asyncio
import logging
import time

from bot.config import DAY, Config
from bot.sources.pollers.errors import SourceError
from bot.sources.pollers.importer import Importer
from bot.sources.pollers.platform import Platform
from bot.store import Db, Store, Unavailable, outbox, sources
from bot.workers import Workers

log = logging.getLogger(__name__)

# With the back-off, about three minutes at the usual interval: longer than a platform's restart.
FAILURES_BEFORE_NOTICE = 3
MAX_BACKOFF_INTERVALS = 10


class Poller:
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
