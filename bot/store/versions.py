"""The releases, models, prompts and tools that an agent's runs had."""

from typing import NamedTuple

from sqlite_utils import Database

from bot.config import FAILING_TOOL, SURGE
from bot.store.agents import Agent
from bot.store.incidents import Incident
from bot.store.rates import WINDOW
from bot.store.runs import Version


class Release(NamedTuple):
    """The figures are of its latest runs."""

    name: str
    model: str
    runs: int
    bad: int
    cost: float | None  # Of an average run.


def around(db: Database, incident: Incident) -> list[list[tuple[Version, bool]]]:
    """The runs just before an incident and those since: each list oldest first, with whether they had its fault."""
    if incident.check == FAILING_TOOL:
        alike = "exists (select 1 from tool_uses where run = runs.id and tool = :tool and outage = :outage)"
    else:
        alike = "instr(',' || coalesce(alerts, '') || ',' || coalesce(notes, '') || ',', :check) > 0"
    select = f"""select {", ".join(Version._fields)},
        {alike} or exists (select 1 from incident_runs where run = runs.id and incident = :id)
        from runs where agent = :agent and environment = :environment"""
    values = {
        name: getattr(incident, name)
        for name in ("id", "agent", "environment", "tool", "outage", "first_at", "last_at")
    }
    values["check"] = f",{incident.cause if incident.check == SURGE else incident.check},"
    before = db.execute(
        f"{select} and seen_at < :first_at order by seen_at desc, id desc limit {WINDOW}", values
    ).fetchall()
    since = db.execute(
        f"{select} and seen_at between :first_at and :last_at order by seen_at, id limit {WINDOW}", values
    )
    return [[(Version(*row[:-1]), bool(row[-1])) for row in rows] for rows in (before[::-1], since)]


def latest_releases(db: Database, agent: Agent, limit: int) -> list[Release]:
    """Hops along the index from one release to the next, where `group by` would read every run."""
    of_agent = "from runs where agent = ? and environment = ? and release != ''"
    first_seen, name = {}, ""
    hop = f"select release, seen_at, id {of_agent} and release > ? order by release, seen_at limit 1"
    while row := db.execute(hop, [agent.name, agent.environment, name]).fetchone():
        name = row[0]
        first_seen[name] = row[1:]
    figures = f"""select release, max(model), count(*),
            count(*) filter (where alert_family is not null or id in (select run from incident_runs)), avg(cost)
        from (select id, release, model, alert_family, cost {of_agent} and release = ?
            order by seen_at desc limit {WINDOW})"""
    newest = sorted(first_seen, key=first_seen.__getitem__, reverse=True)[:limit]
    return [Release(*db.execute(figures, [agent.name, agent.environment, name]).fetchone()) for name in newest]
