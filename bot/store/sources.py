"""How far each source has been polled, what is still to be fetched from it, and how it is doing."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlite_utils import Database

from analyzers.traces import normal_id
from bot.store.database import upsert
from bot.store.reviews import SETTLE_SECONDS

# A mark's time only decides when it is pruned, so it is not written again at every poll.
REFRESH_SECONDS = 3600


class SourceState(NamedTuple):
    name: str
    succeeded_at: float | None
    error: str | None  # None while it works.


class Position(NamedTuple):
    first_at: float
    cursor: float | None
    swept_at: float | None
    fetch_error: str | None
    failures: int


class Awaited(NamedTuple):
    trace_id: str
    changed_at: float
    failures: int = 0


def mark_of(content: str | bytes) -> int:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def states(db: Database) -> list[SourceState]:
    query = "select name, succeeded_at, error from sources where active order by name"
    return [SourceState(*row) for row in db.execute(query)]


def activate(db: Database, targets: Mapping[str, str], now: float) -> None:
    """Say which sources are configured. One that is left out keeps its place, in case it comes back."""
    db.execute("update sources set active = 0")
    for name, target in targets.items():
        if db.execute("update sources set active = 1 where name = ? and target = ?", [name, mark_of(target)]).rowcount:
            continue
        db.execute("delete from sources where name = ?", [name])
        db.execute("delete from polled_spans where source = ?", [name])
        db.execute("delete from awaited_traces where source = ?", [name])
        db.execute(
            "insert into sources (name, target, active, first_at) values (?, ?, 1, ?)", [name, mark_of(target), now]
        )


def position(db: Database, source: str) -> Position:
    return Position(
        *db.execute(f"select {', '.join(Position._fields)} from sources where name = ?", [source]).fetchone()
    )


def advance(db: Database, source: str, cursor: float | None, swept_at: float | None) -> None:
    query = "update sources set cursor = coalesce(?, cursor), swept_at = coalesce(?, swept_at) where name = ?"
    db.execute(query, [cursor, swept_at, source])


def set_fetch_error(db: Database, source: str, error: str | None) -> None:
    db.execute("update sources set fetch_error = ? where name = ?", [error, source])


def succeed(db: Database, source: str, now: float) -> None:
    db.execute("update sources set succeeded_at = ?, error = null, failures = 0 where name = ?", [now, source])


def fail(db: Database, source: str, error: str) -> None:
    db.execute("update sources set error = ?, failures = failures + 1 where name = ?", [error, source])


def unseen(db: Database, source: str, marks: Collection[int], now: float) -> list[int]:
    """The marks that are new. The others have now been seen again, which keeps them from being pruned."""
    query = "select 1 from polled_spans where source = ? and mark = ?"
    known = {mark for mark in marks if db.execute(query, [source, mark]).fetchone()}
    see(db, source, known, now)
    return [mark for mark in marks if mark not in known]


def see(db: Database, source: str, marks: Iterable[int], now: float) -> None:
    db.conn.executemany(
        """insert into polled_spans values (?, ?, ?)
        on conflict (source, mark) do update set seen_at = excluded.seen_at where polled_spans.seen_at < ?""",
        [(source, mark, now, now - REFRESH_SECONDS) for mark in marks],
    )


def prune(db: Database, source: str, before: float) -> None:
    db.execute("delete from polled_spans where source = ? and seen_at < ?", [source, before - REFRESH_SECONDS])


def await_trace(db: Database, source: str, trace: Awaited, due_at: float) -> None:
    if not is_forgotten(db, trace.trace_id):
        row = {"source": source, "mark": _trace_mark(trace.trace_id), "due_at": due_at, **trace._asdict()}
        upsert(db, "awaited_traces", row, keys=2)


def release(db: Database, source: str, trace_id: str) -> None:
    db.execute("delete from awaited_traces where source = ? and mark = ?", [source, _trace_mark(trace_id)])


def due(db: Database, source: str, now: float, limit: int) -> list[Awaited]:
    """The latest first, so that a long history does not hold up a run that is going on."""
    query = f"select {', '.join(Awaited._fields)} from awaited_traces where source = ? and due_at <= ?"
    return [Awaited(*row) for row in db.execute(f"{query} order by due_at desc limit ?", [source, now, limit])]


def make_live(db: Database, trace_id: str, now: float) -> None:
    """Let a new run alert although someone looked it up, and so stored it as history, before the poller came to it."""
    query = """update traces set backfill = 0, changed = 1, revision = revision + 1, due_at = ?
        where trace_id = ? and backfill and spans > 0"""
    db.execute(query, [now + SETTLE_SECONDS, normal_id(trace_id)])


def forget(db: Database, trace_id: str) -> None:
    """Keep every source from importing a trace again, without keeping its id."""
    db.execute("insert into forgotten_traces values (?) on conflict do nothing", [_trace_mark(trace_id)])
    db.execute("delete from awaited_traces where mark = ?", [_trace_mark(trace_id)])


def is_forgotten(db: Database, trace_id: str) -> bool:
    return bool(db.execute("select 1 from forgotten_traces where mark = ?", [_trace_mark(trace_id)]).fetchone())


def _trace_mark(trace_id: str) -> int:
    return mark_of(normal_id(trace_id))
