"""`silent-agent`: an agent that should have run, and has not."""

import statistics
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

from cronsim import CronSim

from bot.alerts.announce import announce
from bot.config import DAY, SILENT_AGENT, AgentConfig, Config
from bot.store import Db, agents, incidents, rates, reviews, sources
from bot.store.agents import Agent
from bot.store.incidents import CLOSED, Incident, Pattern, Severity

HOUR, WEEK = 3600, 7 * DAY
# Ticks further apart than this mean that the bot was down, and may have missed runs.
DOWNTIME_SECONDS = 300
SHORTEST_SECONDS = 900  # Longer than a deploy, or an exporter's delay.
RETIRED_SECONDS = 3 * WEEK
# Runs come in conversations, so far more must be missing than independent ones would call for.
MISSING_RUNS = 30
# The gaps between so many of its latest runs tell how long an agent that runs seldom may pause.
RHYTHM_RUNS, FEWEST_RHYTHM_RUNS = 200, 8
EARLY_SECONDS = 60  # A scheduled run may seem so much early, by another clock.


def tick(db: Db, config: Config, now: float) -> None:
    listening_since = _listening_since(db, now)
    for agent in agents.known(db):
        settings = config.for_agent(agent.name, agent.environment)
        since = max(agent.last_seen, listening_since)
        if SILENT_AGENT in settings.disabled_checks:
            continue
        if settings.schedule:
            is_silent = _is_overdue(settings, ZoneInfo(config.digest.timezone), since, now)
        else:
            is_recent = now - since >= SHORTEST_SECONDS and now - agent.last_seen < RETIRED_SECONDS
            is_watched = is_recent and settings.is_production(agent.environment)
            is_silent = is_watched and _has_stopped(db, agent, since, now)
        if is_silent:
            _raise(db, settings, agent, now)


def _listening_since(db: Db, now: float) -> float:
    """Silence proves nothing while the bot is down or behind, or a source is failing."""
    since, until = rates.listening(db) or (now, now)
    is_behind = reviews.awaited_by(db, now - DOWNTIME_SECONDS)
    if now - until > DOWNTIME_SECONDS or is_behind or any(source.error for source in sources.states(db)):
        since = now
    rates.set_listening(db, since, now)
    return since


def _is_overdue(settings: AgentConfig, zone: ZoneInfo, since: float, now: float) -> bool:
    due = next(CronSim(settings.schedule, datetime.fromtimestamp(since + EARLY_SECONDS, zone)), None)
    return due is not None and now > due.timestamp() + settings.schedule_grace_seconds


def _has_stopped(db: Db, agent: Agent, since: float, now: float) -> bool:
    times = rates.latest_times(db, agent.name, agent.environment, RHYTHM_RUNS)
    if len(times) < FEWEST_RHYTHM_RUNS:
        return False
    if times[0] - times[-1] >= WEEK:  # So its longest gap takes in nights and a weekend.
        gaps = [later - earlier for later, earlier in pairwise(times)]
        return now - since > 2.25 * max(gaps) - statistics.median(gaps)

    def runs(start: float, end: float) -> int:
        return agents.tally(db, agent, start, min(end, since)).runs

    # It is held to the same hours of earlier weeks, and to an hour either side, in case the clocks have changed.
    weeks = [back for back in (WEEK, 2 * WEEK) if agents.first_seen(db, agent) < since - back]
    if weeks:
        return all(
            runs(since - ago, now - ago) >= MISSING_RUNS for back in weeks for ago in (back - HOUR, back, back + HOUR)
        )
    hours = (runs(since - (back + 1) * HOUR, since - back * HOUR) for back in range(24))
    # It is too new to judge, unless it never pauses.
    return runs(since - DAY, now - DAY) >= MISSING_RUNS and all(hours)


def _raise(db: Db, settings: AgentConfig, agent: Agent, now: float) -> None:
    pattern = Pattern(settings.channel, agent.name, agent.environment, SILENT_AGENT, "", "")
    known = incidents.latest(db, pattern)
    if known and (known.state not in CLOSED or known.first_at >= agent.last_seen):
        return
    incident = Incident(**pattern._asdict(), first_at=agent.last_seen, last_at=now, state_at=now)
    incident.family, incident.owner = "error", settings.owner
    incident.headline = "has missed its schedule" if settings.schedule else "has stopped running"
    if not settings.is_production(agent.environment):
        incident.severity = Severity.LOW
    elif settings.critical_runs == 1:
        incident.severity = Severity.CRITICAL
    announce(db, incident, now)
