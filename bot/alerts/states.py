"""Changes to an incident's state: those that people make, and those that time does."""

from collections.abc import Collection

from bot.alerts.announce import announce
from bot.config import Config
from bot.store import Db, incidents, mutes, outbox
from bot.store.incidents import MUTED, Incident, State

EXPECTED_SECONDS = 30 * 24 * 3600
# An incident resolves itself after this long without a bad run, so that a fault which comes in bursts does not flap,
QUIET_SECONDS = 30 * 60
# and after this many good runs,
HELD_RUNS = 20
# or five times as many as used to lie between two bad ones: luck gives such a streak less than once in a hundred.
HELD_GAPS = 5
# This many are always enough, which also bounds the counting that is done each minute.
MAX_HELD_RUNS = 1000


def set_state(incident: Incident, state: State, by: str, now: float, seconds: float | None = None) -> None:
    incident.mute_ran_out = incident.state in MUTED and not by
    incident.state = state if incident.runs or state is not State.OPEN else State.WITHDRAWN
    incident.state_by, incident.state_at = by, now
    incident.until = now + seconds if seconds else None


def change(db: Db, message: int, state: State, by: str, now: float, seconds: float | None = None) -> None:
    """Someone pressed a button of an alert. It applies to every incident that the alert shows."""
    for incident in incidents.of_message(db, message):
        latest = incidents.latest(db, incident.pattern)
        if latest and latest.id == incident.id and (state is not incident.state or state in MUTED):
            set_state(incident, state, by, now, seconds)
            incidents.save(db, incident)
    outbox.revise(db, message, now, news=True)


def unmute(db: Db, incident_id: int, by: str, now: float) -> Incident | None:
    """The incident, unless it was no longer muted."""
    incident = incidents.get(db, incident_id)
    if not incident or incident.state not in MUTED:
        return None
    _move(db, incident, State.OPEN, by, now)
    return incident


def tick_fixes(db: Db, message: int, offered: Collection[str], ticked: Collection[str], now: float) -> None:
    """Someone saw the boxes `offered`, and left these of them `ticked`."""
    for incident in incidents.of_message(db, message):
        incident.ticks = " ".join(sorted({*incident.ticks.split()}.difference(offered).union(ticked)))
        incidents.save(db, incident)
    outbox.revise(db, message, now, news=True)


def tick(db: Db, config: Config, now: float) -> None:
    """To be called at start-up and each minute."""
    _follow_configuration(db, config, now)
    for incident in mutes.ended(db, now):
        _move(db, incident, State.OPEN, "", now)
    for incident in incidents.open_incidents(db):
        _resolve_if_fixed(db, incident, now)


def _resolve_if_fixed(db: Db, incident: Incident, now: float) -> None:
    if now - max(incident.last_at, incident.state_at) < QUIET_SECONDS:
        return
    held = incidents.good_runs(db, incident, incident.last_at, now)
    if held >= MAX_HELD_RUNS or (held >= HELD_RUNS and held >= HELD_GAPS * _usual_gap(db, incident)):
        incident.held_runs = held
        _move(db, incident, State.RESOLVED, "", now)


def _usual_gap(db: Db, incident: Incident) -> float:
    return incidents.good_runs(db, incident, incident.first_at, incident.last_at) / max(incident.runs - 1, 1)


def _follow_configuration(db: Db, config: Config, now: float) -> None:
    """Alerts that waited for a channel which has since been corrected go to the right one."""
    for message in outbox.abandon_other_channels(db, config.channels, config.defaults.channel):
        for incident in incidents.of_message(db, message):
            incident.channel = config.for_agent(incident.agent, incident.environment).channel
            announce(db, incident, now)


def _move(db: Db, incident: Incident, state: State, by: str, now: float) -> None:
    set_state(incident, state, by, now)
    incidents.save(db, incident)
    outbox.revise(db, incident.message, now, news=True)
