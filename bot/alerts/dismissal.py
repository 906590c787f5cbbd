"""**This is expected** and **This is wrong**. Each applies to what the message showed, and to nothing else."""

from msgspec.structs import replace

from analyzers import Diagnosis, Finding
from bot.alerts import faults, incidents, states
from bot.alerts.announce import example_of
from bot.config import DAY, Config
from bot.store import Db, cases, runs
from bot.store.incidents import Incident, State, shares, symptoms
from bot.store.runs import RunRecord

MUTE_DAYS = 30
# Of the runs that an incident had already counted, so many of the latest are looked through for other faults.
SORTED_RUNS = 500


def expect(db: Db, config: Config, message: int, by: str, now: float) -> None:
    dismissed = states.current(db, message)
    for incident in dismissed:
        example = example_of(db, incident)
        shown = _shown_marks(db, incident, example.diagnosis) if example else set()
        incident.covers = " ".join(sorted(shown))
        states.move(db, incident, State.EXPECTED, by, now, MUTE_DAYS * DAY)
    _alert_on_the_rest(db, config, dismissed, now)


def mark_wrong(db: Db, config: Config, message: int, by: str, now: float) -> None:
    """Withdraw the finding and keep its run as a case. Its values are muted, or the alert would be right back."""
    dismissed = states.current(db, message)
    for incident in dismissed:
        example = example_of(db, incident)
        finding = example and faults.finding_for(incident, example.diagnosis)
        if example and finding:
            cases.add(db, example.id, finding.check)
            runs.set_diagnosis(db, example.id, without_wrong(db, example.id, example.diagnosis))
            if faults.is_about_values(finding):
                incident.covers = " ".join(sorted(faults.marks(example.diagnosis, finding)))
        states.move(db, incident, State.WRONG, by, now, MUTE_DAYS * DAY if incident.covers else None)
    _alert_on_the_rest(db, config, dismissed, now)


def without_wrong(db: Db, run: int, diagnosis: Diagnosis) -> Diagnosis:
    wrong = cases.wrong_checks(db, run)
    return replace(diagnosis, findings=[finding for finding in diagnosis.findings if finding.check not in wrong])


def _alerts(record: RunRecord) -> list[Finding]:
    return [finding for finding in faults.countable(record.diagnosis) if finding in record.diagnosis.alerts]


def _shown_marks(db: Db, incident: Incident, diagnosis: Diagnosis) -> set[str]:
    findings = filter(None, (faults.finding_for(incident, diagnosis), *diagnosis.alerts))
    listed = symptoms(db, incident.id) if incident.outage else {}
    marks = {faults.mark(check, incident.tool, incident.outage) for check in listed}
    return marks.union(*(faults.marks(diagnosis, finding) for finding in findings))


def _alert_on_the_rest(db: Db, config: Config, dismissed: list[Incident], now: float) -> None:
    """Runs that were counted under the same message, but show something that it did not."""
    for incident in dismissed:
        covered = set(incident.covers.split())
        for share in reversed(shares(db, incident.id, SORTED_RUNS) if covered else []):
            record = runs.get(db, share.run)
            if record and any(faults.marks(record.diagnosis, alert) - covered for alert in _alerts(record)):
                incidents.record(db, config, record, now)
