"""Which incident a run belongs to: there is one for each agent, environment, check, cause and tool in a channel.

The symptoms of one tool's outage share an incident, whatever their checks.
"""

from dataclasses import dataclass

from analyzers import Finding
from bot.alerts import faults
from bot.config import DAY, FAILING_TOOL
from bot.store import Db, incidents, outbox
from bot.store.incidents import CLOSED, Incident, Pattern, State
from bot.store.runs import RunRecord

# A run that claims to be from before Resolve is believed for this long, lest a wrong clock hide a regression for good.
LATE_SECONDS = DAY


def pattern_of(channel: str, record: RunRecord, finding: Finding) -> Pattern:
    tool, _ = faults.outage_behind(record.diagnosis, finding)
    return Pattern(channel, record.diagnosis.agent, record.environment, finding.check, finding.cause or "", tool)


@dataclass
class Grouping:
    db: Db
    channel: str
    record: RunRecord
    former: Incident | None  # Where its last review put it. If that is chosen again, this very object is returned.
    jumped: Pattern | None  # A rate that may have a new incident.
    now: float

    def choose(self) -> tuple[Incident, Finding] | None:
        """By the first finding that no mute covers. Failing that, a mute counts it. A new incident is not saved."""
        diagnosis = self.record.diagnosis
        findings = faults.countable(diagnosis)
        limited = (
            incidents.limited_mutes(self.db, self.channel, diagnosis.agent, self.record.environment) if findings else []
        )
        muted, is_snoozed = None, False
        for finding in findings:
            if mute := self._mute_of(finding, limited):
                muted = muted or (mute, finding)
            elif not is_snoozed or finding.check == FAILING_TOOL:  # A snooze takes the run, but hides no outage.
                incident = self._incident_of(finding)
                if incident and incident.state is not State.SNOOZED:
                    return incident, finding
                if incident and not is_snoozed:
                    muted, is_snoozed = (incident, finding), True
        return muted

    def _mute_of(self, finding: Finding, limited: list[Incident]) -> Incident | None:
        former = self.former
        # What a running loop is put down to may change, after someone has muted it.
        if former and former.covers and former.check == finding.check and not faults.is_about_values(finding):
            return former
        marks = faults.marks(self.record.diagnosis, finding)
        covering = [mute for mute in limited if marks.intersection(mute.covers.split())]
        is_covered = covering and marks <= {mark for mute in covering for mark in mute.covers.split()}
        return self._as_former(covering[0]) if is_covered else None

    def _incident_of(self, finding: Finding) -> Incident | None:
        """A finding that is no alert needs a rate that has jumped."""
        pattern = pattern_of(self.channel, self.record, finding)
        if self.former and self.former.pattern == pattern and not self.former.covers:
            return self.former
        _, outage = faults.outage_behind(self.record.diagnosis, finding)
        latest = incidents.latest(self.db, pattern, outage)
        is_enough = finding in self.record.diagnosis.alerts or pattern == self.jumped
        if latest and (latest.state not in CLOSED or self._ran_before(latest.state_at)):
            return self._as_former(latest) if is_enough or latest.usual is not None else None
        return self._open(pattern, latest) if is_enough else None

    def _ran_before(self, closed_at: float) -> bool:
        """A run that ended before someone pressed Resolve says nothing about their fix, however late it arrives."""
        record = self.record
        ran_at = record.ran_at if self.now - closed_at < LATE_SECONDS else None
        return (record.seen_at if ran_at is None else ran_at) < closed_at

    def _open(self, pattern: Pattern, closed: Incident | None) -> Incident:
        # A run whose diagnosis changed as it went on, or that was merged into this one, hands its message on.
        if self.former and _can_become(self.former, pattern) and self._has_own_message(self.former):
            incident = self.former
        elif (vacant := incidents.just_withdrawn(self.db, pattern, self.now)) and self._has_own_message(vacant):
            incident = vacant
            incident.state = State.OPEN
        else:
            seen_at = self.record.seen_at
            incident = Incident(**pattern._asdict(), first_at=seen_at, last_at=seen_at, state_at=self.now)
        _, incident.agent, incident.environment, incident.check, incident.cause, incident.tool = pattern
        incident.regressed_from = closed.state_at if closed and closed.state is State.RESOLVED else None
        if closed:
            outbox.revise(self.db, closed.message, self.now, news=False)
        return incident

    def _has_own_message(self, incident: Incident) -> bool:
        return not incident.summarised and len(incidents.of_message(self.db, incident.message, 2)) < 2

    def _as_former(self, incident: Incident) -> Incident:
        return self.former if self.former and self.former.id == incident.id else incident


def _can_become(incident: Incident, pattern: Pattern) -> bool:
    """What someone muted or resolved was that check's finding, and not whatever else the run goes on to do."""
    undecided = incident.state is State.OPEN or (incident.check == pattern.check and not incident.covers)
    return not incident.runs and incident.channel == pattern.channel and undecided
