"""The queue of traces that wait for a review."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlite_utils import Database

from analyzers.traces import normal_id
from bot.privacy import mask, scrub
from bot.store.packing import PackedTrace

# Several export batches: after this much silence, a run whose root never came is judged as it stands.
QUIET_SECONDS = 30
# Spans that left together may arrive apart, so a review waits this long after the last of them.
SETTLE_SECONDS = 0.5
# A run that is still arriving is reviewed again once it has grown by a quarter, which keeps the total work linear,
REVIEW_GROWTH = 1.25
# or after this long, and a second more for every 5 MB that the review will have to read.
REVIEW_SECONDS = 10
REVIEW_BYTES_PER_SECOND = 5e6
# A review that has been due for this long shows that the bot is behind.
LATE_SECONDS = 5
# Longer than any review may take. A claim that is older was left by a process that is gone.
LEASE_SECONDS = 600
# One among others and the rest alone, so that bad luck with restarts does not set a harmless run aside.
MAX_ATTEMPTS = 4


class Trace(NamedTuple):
    """A row of `traces`, where the columns are explained."""

    id: int
    trace_id: str
    run: int | None
    arrived_at: float
    due_at: float | None
    changed: bool
    backfill: bool
    fragment: bytes | None
    set_aside: str | None
    spans: int
    bytes: int
    reviewed_spans: int
    claimed_at: float | None
    attempts: int
    tier: int
    revision: int
    reviews: int
    cut_short: bool
    session: str | None
    sender: int

    @property
    def shown_id(self) -> str:
        return shown_id(self.trace_id, self.id)


class Backlog(NamedTuple):
    traces: int  # With spans that no review has seen.
    set_aside: int
    late_seconds: float  # Since the longest waiting of them was due.

    @property
    def is_late(self) -> bool:
        return self.late_seconds > LATE_SECONDS


COLUMNS = ", ".join(Trace._fields)
_FREE = f"tier = :tier and due_at <= :now and coalesce(claimed_at, 0) < :now - {LEASE_SECONDS}"


def select(db: Database, condition: str, values: Sequence[object] | dict[str, object]) -> list[Trace]:
    return list(map(Trace._make, db.execute(f"select {COLUMNS} from traces where {condition}", values)))


def get(db: Database, trace: int) -> Trace | None:
    return next(iter(select(db, "id = ?", [trace])), None)


def with_id(db: Database, trace_id: str) -> Trace | None:
    """By the normal spelling of its id."""
    return next(iter(select(db, "trace_id = ?", [trace_id])), None)


def find(db: Database, trace_id: str) -> Trace | None:
    """By its id in any spelling, or by the number that `shown_id` gives in its place."""
    spelling = normal_id(trace_id).encode(errors="replace").decode()
    number = re.fullmatch("run#([0-9]{1,18})", spelling)
    return with_id(db, spelling) or (get(db, int(number[1])) if number else None)


def shown_id(trace_id: str, number: int) -> str:
    """What Slack knows a trace by. An id that holds personal data or a secret would find nothing once masked."""
    return trace_id if mask(scrub(trace_id)) == trace_id else f"run#{number}"


def of_run(db: Database, run: int) -> list[Trace]:
    return select(db, "run = ?", [run])


def with_content_since(db: Database, since: float) -> list[Trace]:
    return select(db, "spans > 0 and arrived_at >= ?", [since])


def oldest_content(db: Database) -> float | None:
    query = "select min(arrived_at) from traces where spans > 0 and id not in (select run from cases)"
    return db.execute(query).fetchone()[0] or None


def backlog(db: Database, now: float) -> Backlog:
    traces, due_at = db.execute("select count(*), min(due_at) from traces where changed").fetchone()
    (set_aside,) = db.execute("select count(*) from traces where set_aside is not null").fetchone()
    return Backlog(traces, set_aside, max(now - (due_at or now), 0))


def set_aside_between(db: Database, since: float, until: float) -> int:
    query = "select count(*) from traces where set_aside is not null and arrived_at > ? and arrived_at <= ?"
    return int(db.execute(query, [since, until]).fetchone()[0])


def count_changed(db: Database) -> int:
    return int(db.execute("select count(*) from traces where changed").fetchone()[0])


def awaited_by(db: Database, deadline: float) -> bool:
    """Whether any new spans are to be reviewed by then."""
    return db.execute("select 1 from traces where changed and due_at <= ?", [deadline]).fetchone() is not None


def create(db: Database, arrived: PackedTrace, now: float, *, backfill: bool) -> Trace:
    statement = "insert into traces (trace_id, sender, arrived_at, changed, backfill) values (?, ?, ?, 0, ?)"
    values = [normal_id(arrived.trace_id), arrived.sender, now, backfill]
    return Trace(*db.execute(f"{statement} returning {COLUMNS}", values).fetchone())


def note_arrival(
    db: Database, trace: Trace, arrived: PackedTrace, spans: int, size: int, now: float, *, backfill: bool
) -> None:
    """New spans have been stored, after which it has so many."""
    due_at = now + SETTLE_SECONDS
    # Whatever comes for a run that is over may be its last piece, as the root is of any other.
    if not arrived.has_root and trace.due_at is not None:
        if spans < trace.reviewed_spans * REVIEW_GROWTH:
            due_at = now + REVIEW_SECONDS + size / REVIEW_BYTES_PER_SECOND
        if trace.changed and trace.due_at and trace.due_at > (trace.claimed_at or 0):
            due_at = min(due_at, trace.due_at)
    db.execute(
        """update traces set arrived_at = ?, due_at = ?, changed = 1, revision = revision + 1, spans = ?, bytes = ?,
        backfill = ?, attempts = ?, session = ? where id = ?""",
        [
            *(now, due_at, spans, size, trace.backfill and backfill, min(trace.attempts, MAX_ATTEMPTS - 1)),
            *(trace.session or arrived.session if trace.run is None else None, trace.id),
        ],
    )


def cut_short(db: Database, trace_id: str, now: float) -> None:
    """Some of a trace's spans were refused for their size or number."""
    db.execute(
        """update traces set cut_short = 1, changed = 1, revision = revision + 1, due_at = ?
        where trace_id = ? and not cut_short""",
        [now + SETTLE_SECONDS, normal_id(trace_id)],
    )


def review_again(db: Database, trace: int, now: float) -> None:
    db.execute(
        """update traces set revision = revision + 1, due_at = case when changed then due_at else ? end
        where id = ? and spans > 0""",
        [now, trace],
    )


def retry_set_aside(db: Database, now: float) -> None:
    """But not one that kills its reviewer, which may be this whole process."""
    query = "update traces set due_at = ? where set_aside is not null and spans > 0 and attempts < ?"
    db.execute(query, [now, MAX_ATTEMPTS])


def first_due(db: Database, tier: int, now: float) -> float | None:
    row = db.execute(f"select due_at from traces where {_FREE} order by due_at limit 1", {"tier": tier, "now": now})
    return next((due_at for (due_at,) in row), None)


def due(db: Database, tier: int, now: float, last_sender: int, limit: int) -> list[Trace]:
    """Each sender's in order, and senders in turn, so that one's flood keeps no other waiting."""
    order = "order by sender <= :last, sender, due_at, id"
    values: dict[str, object] = {"tier": tier, "now": now, "last": last_sender, "limit": limit}
    return select(db, f"id in (select id from traces where {_FREE} {order} limit :limit) {order}", values)


def claim(db: Database, traces: Iterable[Trace], now: float) -> None:
    """The attempt is on record before it is made, since it may end in a crash."""
    statement = "update traces set claimed_at = ?, attempts = attempts + 1, reviewed_spans = spans where id = ?"
    db.conn.executemany(statement, [(now, trace.id) for trace in traces])


def release(db: Database, traces: Iterable[Trace], *, crashed: bool) -> None:
    statement = "update traces set claimed_at = null, attempts = case when ? then attempts else 0 end where id = ?"
    db.conn.executemany(statement, [(crashed, trace.id) for trace in traces])


def set_attempts(db: Database, trace: int, attempts: int) -> None:
    db.execute("update traces set attempts = ? where id = ?", [attempts, trace])


def release_all(db: Database) -> None:
    db.execute("update traces set claimed_at = null where claimed_at is not null")


def is_current(db: Database, seen: Trace) -> bool:
    """Whether it has been neither reviewed nor discarded since it was seen."""
    return (
        db.execute("select 1 from traces where id = ? and reviews = ?", [seen.id, seen.reviews]).fetchone() is not None
    )


def has_grown(db: Database, seen: Trace) -> bool:
    return bool(select(db, "id = ? and revision != ?", [seen.id, seen.revision]))


def put_off(db: Database, seen: Trace, due_at: float) -> None:
    db.execute("update traces set due_at = ? where id = ? and revision = ?", [due_at, seen.id, seen.revision])


def promote(db: Database, trace: int, tier: int) -> None:
    db.execute("update traces set tier = ? where id = ? and tier < ?", [tier, trace, tier])


def mark_reviewed(
    db: Database, seen: Trace, run: int | None, due_at: float | None, set_aside: str | None = None
) -> None:
    """What has arrived since it was seen stays due."""
    db.execute(
        """update traces set run = :run, set_aside = :set_aside, reviews = reviews + 1, reviewed_spans = :spans,
            session = null, changed = changed and revision != :revision,
            due_at = case when revision = :revision then :due_at else due_at end
        where id = :id""",
        seen._asdict() | {"run": run, "due_at": due_at, "set_aside": set_aside},
    )


def earlier_turns_due(db: Database, trace: Trace, before: int, now: float) -> set[int]:
    """The traces of its session that came before it, and are about to get their first review."""
    query = "select id from traces where session = ? and id < ? and due_at <= ?"
    return {earlier for (earlier,) in db.execute(query, [trace.session, before, now])}
