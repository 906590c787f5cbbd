"""Changes to an incident's state: those that people make, and those that time does."""

from collections.abc import Collection

from bot.alerts import paging, rates, silence
from bot.alerts.announce import announce, runs_since
from bot.config import FAILING_TOOL, SILENT_AGENT, Config
from bot.store import Db, incidents, outbox, runs
from bot.store.incidents import CLOSED, MUTED, Incident, State

# An incident resolves itself after this long without a bad run, so that a fault which comes in bursts does not flap,
QUIET_SECONDS = 30 * 60
# and after this many good runs,
HELD_RUNS = 20
# or five times as many as used to lie between two bad ones: luck gives such a streak less than once in a hundred.
HELD_GAPS = 5
# This many are always enough.
MAX_HELD_RUNS = 1000
# A rate is back to normal when it is no more than so many times what it used to be.
TIMES_USUAL = 2


def move(db: Db, incident: Incident, state: State, by: str, now: float, seconds: float | None = None) -> None:
    if incident.covers and state is State.OPEN:
        # What its mute did not cover may have got an incident of its own, which takes over.
        rival = incidents.latest(db, incident.pattern, incident.outage)
        incident.covers, state = "", State.WITHDRAWN if rival and rival.state not in CLOSED else state
    incident.mute_ran_out = incident.state in MUTED and not by
    incident.state = State.WITHDRAWN if incident.empty and state is State.OPEN else state
    incident.state_by, incident.state_at = by, now
    incident.until = now + seconds if seconds else None
    incidents.save(db, incident)
    outbox.revise(db, incident.message, now, news=True)


def current(db: Db, message: int) -> list[Incident]:
    """The incidents that a message's buttons act on: those that no later one has taken over from."""
    members = [one for one in incidents.of_message(db, message) if one.state not in (State.WRONG, State.WITHDRAWN)]
    return [one for one in members if one.state is not State.RESOLVED or not incidents.came_back(db, one)]


def change(db: Db, message: int, state: State, by: str, now: float, seconds: float | None = None) -> None:
    """Someone resolved, snoozed or reopened an alert."""
    for incident in current(db, message):
        if (state is not incident.state or state in MUTED) and (state is State.OPEN or not incident.covers):
            move(db, incident, state, by, now, seconds)
    outbox.revise(db, message, now, news=True)


def take(db: Db, message: int, by: str, now: float) -> None:
    """Someone is on it."""
    for incident in current(db, message):
        incident.taken_by = by
        incidents.save(db, incident)
    outbox.revise(db, message, now, news=True)


def unmute(db: Db, incident_id: int, by: str, now: float) -> Incident | None:
    """The incident, unless it was no longer muted."""
    incident = incidents.get(db, incident_id)
    if not incident or not incident.until:
        return None
    _end_mute(db, incident, by, now)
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
    for incident in incidents.ended_mutes(db, now):
        _end_mute(db, incident, "", now)
    for incident in incidents.open_incidents(db):
        if held := _held_runs(db, incident, now):
            incident.held_runs = held
            move(db, incident, State.RESOLVED, "", now)
    rates.tick(db, config, now)
    silence.tick(db, config, now)
    paging.sync(db, config, now)


def _end_mute(db: Db, incident: Incident, by: str, now: float) -> None:
    if incident.state is State.WRONG:
        incident.until, incident.covers = None, ""
        incidents.save(db, incident)
        outbox.revise(db, incident.message, now, news=False)
    else:
        move(db, incident, State.OPEN, by, now)


def _held_runs(db: Db, incident: Incident, now: float) -> int:
    """How many runs show that it is over. None do until there are enough."""
    if incident.check == SILENT_AGENT:
        return runs.count_since(db, incident.agent, incident.environment, incident.last_at, MAX_HELD_RUNS)
    if now - incident.state_at < QUIET_SECONDS:
        return 0
    if incident.usual:
        return _usual_runs(db, incident, incident.usual, now)
    held = incidents.good_runs(db, incident, incident.last_at, now) if now - incident.last_at >= QUIET_SECONDS else 0
    if held < HELD_RUNS:
        return 0
    gap = max(runs_since(db, incident, incident.last_at) - incident.runs, 0) / max(incident.runs - 1, 1)
    return held if held >= min(HELD_GAPS * gap, MAX_HELD_RUNS) else 0


def _usual_runs(db: Db, incident: Incident, usual: float, now: float) -> int:
    """A tool that has always failed now and then never stops doing so. It is mended once it is no worse than that."""
    pattern = (
        incident.pattern._replace(check=FAILING_TOOL, cause=incident.outage) if incident.outage else incident.pattern
    )
    good = bad = 0
    for sample in reversed(rates.samples_of(db, pattern, incident.first_at)):
        if good >= HELD_RUNS and now - sample.at > QUIET_SECONDS:
            break
        good, bad = good + sample.good, bad + sample.bad
    return good if good >= HELD_RUNS and bad <= min(TIMES_USUAL * usual, (1 + usual) / 2) * (good + bad) else 0


def _follow_configuration(db: Db, config: Config, now: float) -> None:
    """Alerts that waited for a channel which has since been corrected go to the right one."""
    for message in outbox.abandon_other_channels(db, [*config.channels, *config.pagers], config.defaults.channel):
        for incident in incidents.of_message(db, message):
            incident.channel, incident.summarised = (
                config.for_agent(incident.agent, incident.environment).channel,
                False,
            )
            announce(db, incident, now)
