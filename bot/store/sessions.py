"""The runs of one user, or of one conversation."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from sqlite_utils import Database

from analyzers import Run
from analyzers.traces import build_run
from analyzers.traces.sessions import EARLIER_RUNS, carries_history, with_earlier
from bot.store import joins, runs, spans
from bot.store.agents import Agent
from bot.store.runs import RunRecord

# Earlier runs are read again for each new turn, so a conversation of huge ones is cut short.
EARLIER_BYTES = 64 << 20
TOO_LONG = "the conversation's earlier turns are too large to read again"


class Turn(NamedTuple):
    """A run's place in its session."""

    session_id: str
    agent: str
    environment: str
    at: float
    tie: int  # Runs that give no time of their own, and arrived together, keep the order in which they came.
    run: int

    @classmethod
    def of(cls, run: Run, run_id: int, seen_at: float) -> Self:
        return cls(run.session_id, run.agent, run.environment, run.start or seen_at, 0 if run.start else run_id, run_id)


def earlier(db: Database, turn: Turn) -> dict[int, int]:
    """The stored runs before a turn, the latest first, each with its size."""
    query = f"""select id, (select coalesce(sum(bytes), 0) from traces where run = runs.id) from runs
        where session_id != '' and (session_id, agent, environment) = (?, ?, ?) and (turn_at, id) < (?, ?) and id != ?
        order by turn_at desc, id desc limit {EARLIER_RUNS}"""
    return dict(db.execute(query, turn)) if turn.session_id else {}


def with_history(db: Database, run: Run, earlier_runs: dict[int, int]) -> Run:
    if carries_history(run, len(earlier_runs)):
        return run
    previous, room = [], EARLIER_BYTES
    for other, size in earlier_runs.items():
        if (room := room - size) < 0:
            run.gaps.append(TOO_LONG)
            break
        if stored := build_run(runs.spans_of(db, other), quiet=True):
            previous.append(stored)
    return with_earlier(run, previous[::-1])


def read(db: Database, record: RunRecord) -> Run | None:
    """A run as its review saw it. None once its content has expired."""
    history = spans.load(db, [trace.id for trace in joins.history(db, joins.link_of(db, record.id))])
    run = build_run(runs.spans_of(db, record.id), quiet=True, history=history)
    return run and with_history(db, run, earlier(db, Turn.of(run, record.id, record.seen_at)))


def later(db: Database, run: int) -> list[int]:
    """The runs that may have this one in their history."""
    rows = db.execute(
        f"""select next.id from runs this join runs next using (session_id, agent, environment)
        where this.id = ? and next.session_id != '' and (next.turn_at, next.id) > (this.turn_at, this.id)
        order by next.turn_at limit {EARLIER_RUNS}""",
        [run],
    )
    return [run for (run,) in rows]


def listed(db: Database, column: str, value: str, among: Sequence[Agent], limit: int) -> list[RunRecord]:
    """The newest runs of these agents that have this `user_id` or `session_id`."""
    allowed = {(agent.name, agent.environment) for agent in among}
    query = (
        f"select id, agent, environment from runs where {column} != '' and {column} = ? order by seen_at desc, id desc"
    )
    found = [run for run, *agent in db.execute(query, [value]) if tuple(agent) in allowed][:limit]
    return [record for run in found if (record := runs.get(db, run))]


def traces_of_user(db: Database, user: str) -> list[str]:
    """One for each of their runs, counting the turns of their conversations that name no user."""
    rows = db.execute(
        """with theirs as (select id, session_id, agent from runs where user_id != '' and user_id = ?)
        select trace_id from traces where id in (
            select id from theirs
            union select runs.id from (select distinct session_id, agent from theirs)
            join runs using (session_id, agent)
            where runs.session_id != '' and user_id = '')""",
        [user],
    )
    return [trace_id for (trace_id,) in rows]


def unindexed(db: Database) -> list[tuple[int, str]]:
    """The traces whose user no review has noted: new ones, and those of a release that did not keep it."""
    return db.execute(
        """select traces.id, traces.trace_id from traces left join runs on runs.id = traces.run
        where spans > 0 and (changed or ran_at is null)"""
    ).fetchall()
