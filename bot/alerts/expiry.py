"""Deletes runs: when they are old, when the disk is nearly full, and when someone asks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from analyzers.traces import build_run
from analyzers.wording import duration
from bot.alerts import incidents
from bot.config import DAY, RetentionConfig
from bot.store import (
    Db,
    Store,
    StoreError,
    database,
    disk,
    is_corrupt,
    outbox,
    retention,
    reviews,
    sessions,
    sources,
    spans,
)
from bot.store.incidents import expire as expire_incidents

log = logging.getLogger(__name__)

SMALLEST_BATCH_BYTES = 32 << 10
NOTICE_SECONDS = 6 * 3600


async def expire(store: Store, keep: RetentionConfig, now: float) -> None:
    """Each batch is a write of its own, so ingest goes on between them."""
    content_before, summary_before = now - keep.content_days * DAY, now - keep.summary_days * DAY
    expired = False
    while await store.write(_expire_rows, content_before, summary_before):
        expired = True
    if await _expire_content(store, content_before) or expired:
        await _erase_remains(store)
    await asyncio.to_thread(database.empty_log, store.path)  # Each time, since `forget` may have been unable to.


@dataclass
class DiskWatch:
    """Makes room by deleting the oldest content. Diagnoses, incidents and what awaits its review all stay."""

    store: Store
    channel: str
    is_low: bool = False
    _told_at: float = 0

    async def check(self, now: float) -> None:
        store, path = self.store, self.store.path
        await asyncio.to_thread(disk.tend_reserve, path, make=True)
        low, wanted = disk.low_mark(path), store.take_wanted_room()
        self.is_low = await store.read(disk.room, path) < low
        if not self.is_low and not wanted:
            return

        async def has_room() -> bool:
            return await store.read(disk.room, path) > max(2 * low, low + wanted)

        is_news = now - self._told_at > NOTICE_SECONDS
        await asyncio.to_thread(database.empty_log, path, shrink=False)
        deleted = await _expire_content(store, now, has_room)
        # Pages that are given back may go to whatever is filling the disk, so they are kept for as long as they serve.
        if is_news or wanted:
            await _erase_remains(store)
        elif deleted:
            await _purge_search_index(store)
        self.is_low = await store.read(disk.room, path) < low
        if is_news and (deleted or self.is_low):
            await store.write(self._tell, now, deleted)
            self._told_at = now

    def _tell(self, db: Db, now: float, deleted: bool) -> None:
        oldest = reviews.oldest_content(db)
        kept = f"Steps are now kept for only {duration(now - oldest)}" if oldest else "No run's steps are kept now"
        done = f"I deleted the content of the oldest runs, and kept their diagnoses. {kept}"
        text = (
            f"agentrun's disk is nearly full. {done if deleted else 'I have no content left to delete'}"
            f"{', and new runs may be refused' if self.is_low else ''}. Give it more space, or lower `content_days`."
        )
        log.warning(text)
        outbox.notify(db, self.channel, text, now)


async def forget(store: Store, trace_id: str, now: float) -> bool:
    """Delete the run that a trace belongs to, and say whether there was one."""
    return bool(await _forget_all(store, [trace_id], now))


async def forget_user(store: Store, user: str, now: float) -> int:
    """Delete a user's runs, and say how many there were."""
    return await _forget_all(store, await store.read(_traces_of, user), now)


def _traces_of(db: Db, user: str) -> list[str]:
    def is_theirs(trace: int) -> bool:
        stored = spans.load(db, [trace])
        try:
            run = build_run(stored, quiet=True)
        except Exception:  # It was set aside, and may still name them.
            run = None
        return run.user_id == user if run else any(user in span.attributes.values() for span in stored)

    return sessions.traces_of_user(db, user) + [name for trace, name in sessions.unindexed(db) if is_theirs(trace)]


async def _forget_all(store: Store, trace_ids: list[str], now: float) -> int:
    forgotten = 0
    for trace_id in trace_ids:
        traces = await store.write(_forget, trace_id, now)
        forgotten += bool(traces)
        for trace in traces:
            most = erased = 0
            while erased >= most:
                erased = await store.write(retention.erase, trace, most := await _batch_bytes(store))
    if not forgotten:
        return 0
    await _erase_remains(store)
    if not await asyncio.to_thread(database.empty_log, store.path):
        raise StoreError(
            f"the run is deleted, but a copy stays in {store.path}-wal while another program is reading the database. "
            "A running bot erases it within an hour of that ending"
        )
    return forgotten


def _forget(db: Db, trace_id: str, now: float) -> list[int]:
    """Gives the traces that are still to be erased."""
    trace = reviews.find(db, trace_id)
    if trace is None:
        return []
    for member in [trace] if trace.run is None else reviews.of_run(db, trace.run):
        sources.forget(db, member.trace_id)
    if trace.run is None:
        retention.discard(db, trace.id)
        return [trace.id]
    incidents.withdraw(db, trace.run, now)
    return retention.discard_run(db, trace.run)


def _expire_rows(db: Db, content_before: float, summary_before: float) -> int:
    return expire_incidents(db, content_before, summary_before) + retention.expire_summaries(db, summary_before)


async def _expire_content(store: Store, before: float, is_enough: Callable[[], Awaitable[bool]] | None = None) -> bool:
    """Oldest first, and says whether there was any. Until it is repaired, a damaged trace holds up no other."""
    deleted, damaged, at_once = False, 0, retention.BATCH_ROWS
    while not (is_enough and await is_enough()):
        most = await _batch_bytes(store, disk.low_mark(store.path) // 4 if is_enough else retention.BATCH_BYTES)
        try:
            if not await store.write(retention.expire_content, before, most, at_once, damaged):
                break
            deleted = True
        except Exception as error:
            if not is_corrupt(error):
                raise
            if at_once == 1:
                log.error("An old run cannot be deleted, as the database is damaged there: %s", error)
                damaged += 1
            at_once = 1
    return deleted


async def _batch_bytes(store: Store, most: int = retention.BATCH_BYTES) -> int:
    """Whatever is deleted is overwritten by way of the log, so on a full disk the log is reused, a little at a time."""
    if (spare := disk.free(store.path)) < disk.LOW_BYTES:
        await asyncio.to_thread(database.empty_log, store.path, shrink=False)
    return max(min(most, retention.BATCH_BYTES, spare // 8), SMALLEST_BATCH_BYTES)


async def _purge_search_index(store: Store) -> None:
    begin = True
    while await store.write(retention.purge_search_index, await _batch_bytes(store) // disk.PAGE_BYTES, begin=begin):
        begin = False


async def _erase_remains(store: Store) -> None:
    await _purge_search_index(store)
    while await store.write(retention.release_space, await _batch_bytes(store) // disk.PAGE_BYTES):
        pass
    await asyncio.to_thread(database.empty_log, store.path, shrink=False)
