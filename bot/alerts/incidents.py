"""Counting diagnosed runs in their incidents, and taking them out again."""

import zlib

from msgspec.structs import replace

from analyzers import Ending, Finding
from analyzers.diagnosis import Waste
from analyzers.wording import hide_quotes
from bot.alerts import digest, faults
from bot.alerts.announce import Reason, announce, example_of, reply
from bot.alerts.grouping import Grouping
from bot.config import DAY, FAILING_TOOL, AgentConfig, Config
from bot.store import Db, incidents, outbox, runs
from bot.store.incidents import MUTED, Incident, Pattern, Severity, Share, State
from bot.store.runs import RunRecord

# The example stays put while people work through its checklist, but must not grow so old that its steps expire.
EXAMPLE_SECONDS = DAY
# After this long a message has scrolled out of sight, and an edit alone would reach nobody.
FORGOTTEN_SECONDS = DAY
# For this long after an alert, whoever it called is still looking, and is not called again when it turns critical.
FRESH_SECONDS = 900
# The thread gets another run at these counts.
EVIDENCE_AT = frozenset(10**power for power in range(1, 10))
# Severity goes by the share that so many of the latest bad runs make, so that an old incident can still turn critical.
SEVERITY_RUNS = 20


def record(
    db: Db,
    config: Config,
    record: RunRecord,
    now: float,
    *,
    may_be_renamed: bool = False,
    jumped: Pattern | None = None,
) -> None:
    """Count a reviewed run in its incident. Another review of the same run replaces what the last one said.

    A run without an alert is counted only toward a rate that has an incident, or has just `jumped`.
    """
    former = _take_back(db, record.id)
    settings = config.for_agent(record.diagnosis.agent, record.environment)
    if may_be_renamed and settings is config.defaults:  # It may turn out to be an agent whose content is hidden.
        settings = replace(settings, show_content=all(one.show_content for one in (settings, *config.routes)))
    incident, finding = Grouping(db, settings.channel, record, former, jumped, now).choose() or (None, None)
    if former and incident is not former:
        _settle(db, former, record.id, now)
    if incident and finding:
        _count(db, incident, record, finding, settings, now, again=incident is former)


def withdraw(db: Db, run_id: int, now: float) -> None:
    """Remove all that is kept here of a run, and correct the message that showed it."""
    outbox.drop_run(db, run_id)
    if run := runs.get(db, run_id):
        digest.take_out(db, run)
    if former := _take_back(db, run_id):
        _settle(db, former, run_id, now)


def _count(
    db: Db, incident: Incident, record: RunRecord, finding: Finding, settings: AgentConfig, now: float, *, again: bool
) -> None:
    reason = None if again else _reason_to_reply(incident, record)
    _describe(db, incident, record, finding)
    incident.show_content &= settings.show_content
    incident.owner = settings.owner
    incident.first_at, incident.last_at = min(incident.first_at, record.seen_at), max(incident.last_at, record.seen_at)
    waste, person = finding.waste or Waste(), zlib.crc32(ascii(record.user_id).encode()) if record.user_id else None
    wasted = float(waste.tokens or 0), waste.seconds or 0, waste.cost or 0
    share = Share(record.id, incident.id, record.seen_at, *wasted, finding.check, person)
    _add(incident, share, 1)
    was, incident.severity = incident.severity, _severity(db, incident, settings)
    turned_critical = incident.severity is Severity.CRITICAL and was is not Severity.CRITICAL
    if turned_critical and incident.message and now - (incident.announced_at or incident.first_at) > FRESH_SECONDS:
        reason = "critical"
    if reason:
        incident.mute_ran_out = False
    if not incident.message or (incident.summarised and (reason or turned_critical)):
        announce(db, incident, now)
    else:
        if reason:
            reply(db, incident, record, reason, now)
        ended = incident.example == record.id and record.diagnosis.ending is not Ending.RUNNING
        outbox.revise(db, incident.message, now, news=(ended or turned_critical) and not incident.summarised)
        incidents.save(db, incident)
    incidents.add_share(db, share._replace(incident=incident.id))


def _describe(db: Db, incident: Incident, record: RunRecord, finding: Finding) -> None:
    """Choose the run that the message shows, and what the incident is called."""
    example = example_of(db, incident)
    _, outage = faults.outage_behind(record.diagnosis, finding)
    if not example or example.id == record.id or record.seen_at - example.seen_at > EXAMPLE_SECONDS:
        incident.example, incident.show_content = record.id, True
        incident.family, incident.headline = finding.family, hide_quotes(finding.headline)
        incident.outage = outage if incident.usual is None else incident.outage
    has_several_symptoms = outage and outage == incident.outage and incident.check != finding.check and incident.runs
    by_cause = incident.pattern._replace(check=FAILING_TOOL, cause=outage)
    if has_several_symptoms and not incidents.is_open(db, by_cause, besides=incident.id):
        incident.check, incident.cause = FAILING_TOOL, outage
    if incident.check == FAILING_TOOL:
        incident.family, incident.headline = "error", faults.failing_headline(incident.tool)


def _severity(db: Db, incident: Incident, settings: AgentConfig) -> Severity:
    """It does not fall while the incident lasts, or the pager would flap."""
    if incident.severity is Severity.CRITICAL:
        return Severity.CRITICAL
    if not settings.is_production(incident.environment):
        return Severity.LOW
    if incident.runs < settings.critical_runs or incident.state is not State.OPEN:
        return Severity.WARNING
    others = incidents.shares(db, incident.id, max(SEVERITY_RUNS, settings.critical_runs) - 1)
    since = min((share.seen_at for share in others), default=incident.last_at)
    most = int((len(others) + 1) / settings.critical_share)
    is_common = runs.count_since(db, incident.agent, incident.environment, since, most + 1) <= most
    return Severity.CRITICAL if is_common else Severity.WARNING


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
    # What someone muted, or found wrong, outlives the run.
    if not incident.runs and incident.state not in (*MUTED, State.WRONG):
        incident.state, incident.state_by, incident.state_at = State.WITHDRAWN, "", now
    incidents.save(db, incident)
    outbox.revise(db, incident.message, now, news=not incident.runs)
