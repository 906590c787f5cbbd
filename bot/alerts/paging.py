"""Keeping the pagers in step with the critical incidents, and an incident as other programs see it."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from bot.alerts.announce import runs_since
from bot.config import Config
from bot.privacy import mask
from bot.store import Db, counters, incidents, outbox
from bot.store.incidents import Incident, State

TRIGGER, ACKNOWLEDGE, RESOLVE = "trigger", "acknowledge", "resolve"
# Someone who has this many pages is awake. The rest wait for one of them to be resolved.
MOST_PAGES = 20


class Page(Struct):
    action: str
    key: str  # The same for all the pages of one incident.
    at: str
    incident: dict[str, Any]


def sync(db: Db, config: Config, now: float) -> None:
    """Queue what the pagers have not been told yet. Call it whenever an incident may have changed."""
    critical = incidents.critical(db) if config.pagers else []
    for incident in critical:
        if incident.paged and incident.state is not State.OPEN:
            _page(db, config, incident, RESOLVE, now)
    paged = [incident for incident in critical if incident.paged]
    for incident in critical:
        if incident.state is not State.OPEN:
            continue
        # The agents that one tool broke share a page, as they do a message.
        is_told = not incident.summarised and any(one.message == incident.message for one in paged)
        if not (incident.paged or is_told) and len(paged) < MOST_PAGES:
            _page(db, config, incident, TRIGGER, now)
            paged.append(incident)
        if incident.paged == TRIGGER and incident.taken_by:
            _page(db, config, incident, ACKNOWLEDGE, now)


def describe(db: Db, incident: Incident, now: float) -> dict[str, Any]:
    """It holds no content, and nobody's id."""
    return {
        "id": incident.id,
        "title": mask(f"{incident.agent} {incident.headline}"),
        "agent": mask(incident.agent),
        "environment": mask(incident.environment),
        "check": incident.check,
        "cause": incident.cause or None,
        "tool": mask(incident.tool) or None,
        "severity": incident.severity.value,
        "state": incident.state.value,
        "taken_by": incident.taken_by or None,
        "runs": incident.runs,
        "total_runs": runs_since(db, incident, now),
        "users": incidents.users(db, [incident]),
        "first_at": _iso(incident.first_at),
        "last_at": _iso(incident.last_at),
    }


def _page(db: Db, config: Config, incident: Incident, action: str, now: float) -> None:
    # Ids alone would clash between two bots that page one service.
    key = f"agentrun-{incident.id}-{counters.installation(db)}"
    page = Page(action, key, _iso(now), describe(db, incident, now))
    for pager in config.pagers:
        outbox.enqueue(db, pager, outbox.PAGE, page, now)
    incident.paged = "" if action == RESOLVE else action
    incidents.save(db, incident)


def _iso(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")
