"""Expires old runs, and forgets a run or a user on request."""

import asyncio

from analyzers.traces import build_run
from bot.alerts import incidents
from bot.config import DAY, RetentionConfig
from bot.store import Db, Store, StoreError, database, retention, reviews, sessions, sources, spans
from bot.store.incidents import expire as expire_incidents


async def expire(store: Store, keep: RetentionConfig, now: float) -> None:
    """Each batch is a write of its own, so ingest goes on between them."""
    expired = False
    while await store.write(_expire_batch, now - keep.content_days * DAY, now - keep.summary_days * DAY):
        expired = True
    if expired:
        await _erase_remains(store)
    await asyncio.to_thread(database.empty_log, store.path)  # Each time, since `forget` may have been unable to.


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
    forgotten = sum([await store.write(_forget, trace_id, now) for trace_id in trace_ids])
    if not forgotten:
        return 0
    await _erase_remains(store)
    if not await asyncio.to_thread(database.empty_log, store.path):
        raise StoreError(
            f"the run is deleted, but a copy stays in {store.path}-wal while another program is reading the database. "
            "A running bot erases it within an hour of that ending"
        )
    return forgotten


def _expire_batch(db: Db, content_before: float, summary_before: float) -> int:
    return (
        retention.expire_content(db, content_before)
        + expire_incidents(db, content_before, summary_before)
        + retention.expire_summaries(db, summary_before)
    )


def _forget(db: Db, trace_id: str, now: float) -> bool:
    trace = reviews.find(db, trace_id)
    if trace is None:
        return False
    if trace.run is None:
        sources.forget(db, trace.trace_id)
        retention.delete_traces(db, [trace.id])
    else:
        for member in reviews.of_run(db, trace.run):
            sources.forget(db, member.trace_id)
        incidents.withdraw(db, trace.run, now)
        retention.delete_run(db, trace.run)
    return True


async def _erase_remains(store: Store) -> None:
    merging = await store.write(retention.purge_search_index, begin=True)
    while merging:
        merging = await store.write(retention.purge_search_index, begin=False)
    while await store.write(retention.release_space):
        pass
