"""Agents, and the sums of their runs."""

import math
from collections import Counter
from typing import NamedTuple

from msgspec import Struct
from sqlite_utils import Database

from bot.store.runs import RECORD_COLUMNS, RunRecord, to_record

SLOT_SECONDS = 900  # As in the schema's `single_tallies`.
_NO_LOOP = "-"
_COLUMNS = "alert_family, notes, loop_cause, has_content, runs, tokens, seconds, cost, spent"
OF_AGENT = "agent = :agent and environment = :environment"


class Agent(NamedTuple):
    """An agent in one environment, which is what a route applies to."""

    name: str
    environment: str
    last_seen: float = 0

    @property
    def label(self) -> str:
        return f"{self.name} in {self.environment}" if self.environment else self.name


class Tally(Struct):
    """Counts of runs, and what the loops among them wasted. A waste of zero is one that no trace gave."""

    runs: int = 0
    without_content: int = 0
    alerts: dict[str, int] = {}  # By the lead finding's family.
    notes: dict[str, int] = {}  # By check.
    loops: dict[str, int] = {}  # By cause; "" if that is unknown.
    tokens: float = 0
    seconds: float = 0
    cost: float = 0
    spent: float = 0  # Dollars, on all of them.

    @property
    def alerted(self) -> int:
        return sum(self.alerts.values())

    @property
    def looped(self) -> int:
        return sum(self.loops.values())

    def besides_loops(self, family: str) -> int:
        """What is left of the loops' own family is the runs that hit a step limit."""
        return self.alerts.get(family, 0) - self.looped * (family == "loop")


def known(db: Database) -> list[Agent]:
    """Every agent with a stored run. Hops along the index from one to the next, where `distinct` would read it all."""
    agents: list[Agent] = []
    select = "select agent, environment, seen_at from runs"
    last = "order by agent desc, environment desc, seen_at desc limit 1"
    row = db.execute(f"{select} {last}").fetchone()
    while row:
        agents.append(Agent(*row))
        row = (
            db.execute(f"{select} where agent = ? and environment < ? {last}", row[:2]).fetchone()
            or db.execute(f"{select} where agent < ? {last}", row[:1]).fetchone()
        )
    return agents[::-1]


def first_seen(db: Database, agent: Agent) -> float:
    return float(db.execute(f"select min(seen_at) from runs where {OF_AGENT}", _named(agent)).fetchone()[0])


def tally(db: Database, agent: Agent, since: float, until: float) -> Tally:
    """The runs seen after `since`, up to and including `until`."""
    # Whole slots come ready summed; only the runs at the two ends are read one by one.
    first = (math.floor(since / SLOT_SECONDS) + 1) * SLOT_SECONDS
    last = max(first, math.floor(until / SLOT_SECONDS) * SLOT_SECONDS)
    rows = db.execute(
        f"""select alert_family, notes, loop_cause, has_content,
            sum(runs), sum(tokens), sum(seconds), sum(cost), sum(spent)
        from (
            select {_COLUMNS} from tallies where {OF_AGENT} and slot >= :first and slot < :last
            union all select {_COLUMNS} from single_tallies
                where {OF_AGENT} and seen_at > :since and seen_at < :first and +seen_at <= :until
            union all select {_COLUMNS} from single_tallies where {OF_AGENT} and seen_at between :last and :until
        ) group by 1, 2, 3, 4""",
        _named(agent, since=since, until=until, first=first, last=last),
    )
    total = Tally(alerts=Counter(), notes=Counter(), loops=Counter())
    for family, notes, loop_cause, has_content, runs, tokens, seconds, cost, spent in rows:
        total.spent += spent
        total.runs += runs
        total.without_content += 0 if has_content else runs
        for check in filter(None, notes.split(",")):
            total.notes[check] += runs
        if family:
            total.alerts[family] += runs
        if loop_cause != _NO_LOOP:
            total.loops[loop_cause] += runs
            total.tokens += tokens
            total.seconds += seconds
            total.cost += cost
    return total


def bad_runs(db: Database, agent: Agent, limit: int) -> list[RunRecord]:
    """The latest runs with an alert, newest first."""
    query = f"""select {RECORD_COLUMNS} from runs indexed by runs_alerting
        where {OF_AGENT} and alert_family is not null order by seen_at desc limit :limit"""
    return [to_record(row) for row in db.execute(query, _named(agent, limit=limit))]


def latest_loop(db: Database, agent: Agent, cause: str, until: float) -> RunRecord:
    """The latest run that looped for a cause which a tally up to `until` has shown."""
    query = f"""select {RECORD_COLUMNS} from runs indexed by runs_alerting
        where {OF_AGENT} and alert_family is not null and seen_at <= :until and loop_cause = :cause
        order by seen_at desc limit 1"""
    return to_record(db.execute(query, _named(agent, cause=cause, until=until)).fetchone())


def latest_of_family(db: Database, agent: Agent, family: str, until: float) -> RunRecord | None:
    """Loops are left out of their family."""
    query = f"""select {RECORD_COLUMNS} from runs indexed by runs_alerting
        where {OF_AGENT} and alert_family = :family and seen_at <= :until and (loop_cause is null or :family != 'loop')
        order by seen_at desc limit 1"""
    row = db.execute(query, _named(agent, family=family, until=until)).fetchone()
    return to_record(row) if row else None


def _named(agent: Agent, **more: object) -> dict[str, object]:
    return {"agent": agent.name, "environment": agent.environment, **more}
