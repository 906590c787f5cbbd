"""How an agent's latest runs went, one by one: what rates, and the changes behind a fault, are judged from."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlite_utils import Database

from analyzers import Ending
from bot.store.agents import OF_AGENT
from bot.store.database import upsert
from bot.store.runs import RunRecord

# Enough to know a share to within a few percent, and few enough to read in a millisecond or two.
WINDOW = 1000

_LATEST = f"seen_at > :since and coalesce(ran_at, seen_at) > :since order by seen_at desc, run desc limit {WINDOW}"


class Sample(NamedTuple):
    run: int
    at: float
    bad: bool  # It showed the trouble.
    good: bool  # It showed the trouble gone. A run may do neither.


def save_tools(db: Database, record: RunRecord, outages: Mapping[str, str]) -> None:
    db.execute("delete from tool_uses where run = ?", [record.id])
    whose = record.diagnosis.agent, record.environment, record.seen_at, record.ran_at or record.seen_at
    rows = [(record.id, tool, *whose, outage) for tool, outage in outages.items()]
    db.conn.executemany("insert into tool_uses values (?, ?, ?, ?, ?, ?, ?)", rows)


def of_tool(db: Database, agent: str, environment: str, tool: str, outage: str, since: float) -> list[Sample]:
    """The latest runs that called a tool, oldest first."""
    query = f"""select run, seen_at, outage = :outage, outage = '' from tool_uses
        where {OF_AGENT} and tool = :tool and {_LATEST}"""
    return _samples(db, query, agent=agent, environment=environment, tool=tool, outage=outage, since=since)


def of_note(db: Database, agent: str, environment: str, check: str, since: float) -> list[Sample]:
    """The latest runs, oldest first. Those in which the check left a note are bad."""
    noted = "instr(',' || coalesce(notes, '') || ',', :check)"
    query = f"""select id as run, seen_at, {noted} > 0, {noted} = 0 from runs
        where {OF_AGENT} and ending != '{Ending.RUNNING}' and {_LATEST}"""
    return _samples(db, query, agent=agent, environment=environment, check=f",{check},", since=since)


def failing_since(db: Database, since: float) -> list[tuple[str, str, str, str]]:
    """Each agent, environment, tool and outage."""
    query = "select agent, environment, tool, outage from tool_uses where outage != '' and seen_at > ?"
    return list(dict.fromkeys(db.execute(query, [since])))


def latest_times(db: Database, agent: str, environment: str, limit: int) -> list[float]:
    """When an agent's latest runs ended, newest first."""
    query = f"select coalesce(ran_at, seen_at) from runs where {OF_AGENT} order by seen_at desc limit :limit"
    rows = db.execute(query, {"agent": agent, "environment": environment, "limit": limit})
    return sorted((at for (at,) in rows), reverse=True)


def listening(db: Database) -> tuple[float, float] | None:
    row: tuple[float, float] | None = db.execute("select since, until from listening").fetchone()
    return row


def set_listening(db: Database, since: float, until: float) -> None:
    upsert(db, "listening", {"id": 1, "since": since, "until": until})


def _samples(db: Database, query: str, **values: object) -> list[Sample]:
    return list(map(Sample._make, reversed(db.execute(query, values).fetchall())))
