"""The queue of traces that wait for a review."""

import re
from typing import NamedTuple

from sqlite_utils import Database

from analyzers.traces import normal_id
from bot.privacy import mask, scrub

# Several export batches: after this much silence, a run whose root never came is judged as it stands.
QUIET_SECONDS = 30


class Trace(NamedTuple):
    id: int
    trace_id: str
    run: int | None
    arrived_at: float
    due_at: float | None
    changed: bool
    backfill: bool
    fragment: bytes | None
    set_aside: str | None

    @property
    def shown_id(self) -> str:
        return shown_id(self.trace_id, self.id)


class Backlog(NamedTuple):
    traces: int  # With spans that no review has seen.
    set_aside: int


_SELECT = f"select {', '.join(Trace._fields)} from traces"


def next_due(db: Database, now: float) -> Trace | None:
    row = db.execute(f"{_SELECT} where due_at <= ? order by due_at limit 1", [now]).fetchone()
    return Trace(*row) if row else None


def find(db: Database, trace_id: str) -> Trace | None:
    """By its id in any spelling, or by the number that `shown_id` gives in its place."""
    spelling = normal_id(trace_id).encode(errors="replace").decode()
    row = db.execute(f"{_SELECT} where trace_id = ?", [spelling]).fetchone()
    if not row and (number := re.fullmatch("run#([0-9]{1,18})", spelling)):
        row = db.execute(f"{_SELECT} where id = ?", [int(number[1])]).fetchone()
    return Trace(*row) if row else None


def shown_id(trace_id: str, number: int) -> str:
    """What Slack knows a trace by. An id that holds personal data or a secret would find nothing once masked."""
    return trace_id if mask(scrub(trace_id)) == trace_id else f"run#{number}"


def of_run(db: Database, run: int) -> list[Trace]:
    return [Trace(*row) for row in db.execute(f"{_SELECT} where run = ?", [run])]


def with_content_since(db: Database, since: float) -> list[Trace]:
    return [Trace(*row) for row in db.execute(f"{_SELECT} where spans > 0 and arrived_at >= ?", [since])]


def backlog(db: Database) -> Backlog:
    (traces,) = db.execute("select count(*) from traces where changed").fetchone()
    (set_aside,) = db.execute("select count(*) from traces where set_aside is not null").fetchone()
    return Backlog(traces, set_aside)


def keep_fragment(db: Database, trace: int, key: str, lone: bool, fragment: bytes) -> None:
    db.execute("update traces set join_key = ?, lone = ?, fragment = ? where id = ?", [key, lone, fragment, trace])


def has_lone(db: Database, key: str, since: float, until: float) -> bool:
    query = "select 1 from traces where join_key = ? and lone = 1 and arrived_at between ? and ?"
    return db.execute(query, [key, since, until]).fetchone() is not None


def with_key(db: Database, key: str, since: float, until: float) -> list[Trace]:
    query = f"{_SELECT} where join_key = ? and lone in (0, 1) and arrived_at between ? and ?"
    return [Trace(*row) for row in db.execute(query, [key, since, until])]


def put_off(db: Database, trace: int, due_at: float) -> None:
    db.execute("update traces set due_at = ? where id = ?", [due_at, trace])


def review_again(db: Database, run: int, now: float) -> None:
    db.execute("update traces set due_at = ? where id = ? and spans > 0 and not changed", [now, run])


def mark_reviewed(
    db: Database, trace: int, run: int | None, due_at: float | None, set_aside: str | None = None
) -> None:
    db.execute(
        "update traces set run = ?, due_at = ?, set_aside = ?, changed = 0, reviewed_spans = spans where id = ?",
        [run, due_at, set_aside, trace],
    )


def retry_set_aside(db: Database, now: float) -> None:
    db.execute("update traces set due_at = ? where set_aside is not null and spans > 0", [now])


def awaited_by(db: Database, deadline: float) -> bool:
    """Whether any new spans are to be reviewed by then."""
    return db.execute("select 1 from traces where changed and due_at <= ?", [deadline]).fetchone() is not None
