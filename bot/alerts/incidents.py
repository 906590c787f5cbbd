"""Turning diagnosed runs into incidents: one for each agent, check, cause and tool in a channel."""

from msgspec.structs import replace

from analyzers import Ending, Finding
from analyzers.diagnosis import Waste
from analyzers.wording import hide_quotes
from bot.alerts import digest
from bot.alerts.announce import Reason, announce, example_of, reply
from bot.alerts.outage import outage_of
from bot.alerts.states import set_state
from bot.config import AgentConfig, Config
from bot.store import Db, incidents, outbox, runs
from bot.store.incidents import MUTED, Incident, Pattern, Share, State
from bot.store.runs import RunRecord

# The example stays put while people work through its checklist, but must not grow so old that its steps expire.
EXAMPLE_SECONDS = 24 * 3600
# After this long a message has scrolled out of sight, and an edit alone would reach nobody.
FORGOTTEN_SECONDS = 24 * 3600
# The thread gets another run at these counts.
EVIDENCE_AT = frozenset(10**power for power in range(1, 10))


def record(db: Db, config: Config, record: RunRecord, now: float, *, may_be_renamed: bool = False) -> None:
    """Count a reviewed run in its incident. Another review of the same run replaces what the last one said."""
    former = _take_back(db, record.id)
    finding, agent = record.diagnosis.lead, record.diagnosis.agent
    if not finding:
        if former:
            _settle(db, former, record.id, now)
        return
    settings = config.for_agent(agent, record.environment)
    if may_be_renamed and settings is config.defaults:  # It may turn out to be an agent whose content is hidden.
        settings = replace(settings, show_content=all(one.show_content for one in (settings, *config.routes)))
    pattern = Pattern(settings.channel, agent, finding.check, finding.cause or "", finding.tool or "")
    incident = _incident_for(db, pattern, former, record.seen_at, now)
    if former and incident is not former:
        _settle(db, former, record.id, now)
    _count(db, incident, record, finding, settings, now, again=incident is former)


def withdraw(db: Db, run_id: int, now: float) -> None:
    """Remove all that is kept here of a run, and correct the message that showed it."""
    outbox.drop_run(db, run_id)
    if run := runs.get(db, run_id):
        digest.take_out(db, run)
    if former := _take_back(db, run_id):
        _settle(db, former, run_id, now)


def _incident_for(db: Db, pattern: Pattern, former: Incident | None, seen_at: float, now: float) -> Incident:
    if former and former.pattern == pattern:
        return former
    latest = incidents.latest(db, pattern)
    # A run that arrived before someone pressed Resolve says nothing about their fix.
    if latest and (latest.state is not State.RESOLVED or seen_at < latest.state_at):
        return latest
    # A run whose diagnosis changed as it went on, or that was merged into this one, hands its message on.
    if former and _can_become(former, pattern) and not _shares_message(db, former):
        incident = former
    elif (vacant := incidents.just_withdrawn(db, pattern, now)) and not _shares_message(db, vacant):
        incident = vacant
        incident.state = State.OPEN
    else:
        incident = Incident(**pattern._asdict(), first_at=seen_at, last_at=seen_at, state_at=now)
    _, incident.agent, incident.check, incident.cause, incident.tool = pattern
    incident.regressed_from = latest.state_at if latest else None
    if latest:
        outbox.revise(db, latest.message, now, news=False)
    return incident


def _can_become(incident: Incident, pattern: Pattern) -> bool:
    """What someone muted or resolved was that check's finding, and not whatever else the run goes on to do."""
    undecided = incident.state is State.OPEN or incident.check == pattern.check
    return not incident.runs and incident.channel == pattern.channel and undecided


def _shares_message(db: Db, incident: Incident) -> bool:
    return len(incidents.of_message(db, incident.message)) > 1


def _count(
    db: Db, incident: Incident, record: RunRecord, finding: Finding, settings: AgentConfig, now: float, *, again: bool
) -> None:
    reason = None if again else _reason_to_reply(incident, record)
    example = example_of(db, incident)
    if not example or example.id == record.id or record.seen_at - example.seen_at > EXAMPLE_SECONDS:
        incident.example = record.id
        incident.family, incident.headline = finding.family, hide_quotes(finding.headline)
        incident.outage, incident.show_content = outage_of(record.diagnosis, finding), True
    incident.show_content &= settings.show_content
    incident.environment, incident.owner = record.environment, settings.owner
    incident.last_at = max(incident.last_at, record.seen_at)
    waste = finding.waste or Waste()
    share = Share(record.id, incident.id, record.seen_at, float(waste.tokens or 0), waste.seconds or 0, waste.cost or 0)
    _add(incident, share, 1)
    if reason:
        incident.mute_ran_out = False
        reply(db, incident, record, reason, now)
    if incident.message:
        ended = incident.example == record.id and record.diagnosis.ending is not Ending.RUNNING
        outbox.revise(db, incident.message, now, news=ended)
        incidents.save(db, incident)
    else:
        announce(db, incident, now)
    incidents.add_share(db, share._replace(incident=incident.id))


def _reason_to_reply(incident: Incident, record: RunRecord) -> Reason | None:
    """Most new runs only change the count."""
    if incident.state is not State.OPEN:
        return None
    if incident.mute_ran_out:
        return "unmuted"
    if record.seen_at - incident.last_at > FORGOTTEN_SECONDS:
        return "again"
    return "more" if incident.runs + 1 in EVIDENCE_AT else None


def _take_back(db: Db, run: int) -> Incident | None:
    """The incident that counted a run, without that run. It is not yet saved."""
    share = incidents.share_of(db, run)
    if not share:
        return None
    incidents.remove_share(db, run)
    if incident := incidents.get(db, share.incident):
        _add(incident, share, -1)
    return incident


def _add(incident: Incident, share: Share, sign: int) -> None:
    incident.runs += sign
    incident.wasted_tokens += sign * share.tokens
    incident.wasted_seconds += sign * share.seconds
    incident.wasted_cost += sign * share.cost


def _settle(db: Db, incident: Incident, lost_run: int, now: float) -> None:
    """Save an incident that a run has left."""
    outbox.drop_run(db, lost_run)
    if incident.example == lost_run:
        incident.example = incidents.last_run(db, incident.id)
    # A mute is about the pattern, and outlives the run.
    if not incident.runs and incident.state not in MUTED:
        set_state(incident, State.WITHDRAWN, "", now)
    incidents.save(db, incident)
    outbox.revise(db, incident.message, now, news=not incident.runs)
