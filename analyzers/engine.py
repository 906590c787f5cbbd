"""Runs every check over a run."""

import logging

from analyzers import error, hallucination, latency, loop
from analyzers.check import NotChecked
from analyzers.diagnosis import Diagnosis
from analyzers.evidence import Evidence
from analyzers.evidence.failures import failures
from analyzers.history import History
from analyzers.run import Ending, Run
from analyzers.settings import Settings

log = logging.getLogger(__name__)

CHECKS = (*loop.CHECKS, *error.CHECKS, *hallucination.CHECKS, *latency.CHECKS)


def diagnose(run: Run, settings: Settings = Settings(), history: History = History()) -> Diagnosis:  # noqa: B008
    evidence = Evidence(run, settings, history)
    findings = evidence.findings
    not_checked = list(run.gaps)
    for check in CHECKS:
        if check.name in settings.disabled_checks or (run.ending is Ending.RUNNING and not check.while_running):
            continue
        try:
            for finding in check.find(evidence):
                finding.check, finding.family = check.name, check.family
                findings.append(finding)
        except NotChecked as reason:
            not_checked.append(f"{check.name}: {reason}")
        except Exception:
            log.exception("The %s check failed on run %r", check.name, run.trace_id)
            not_checked.append(f"{check.name}: the check itself failed; see the log")
    return Diagnosis(
        trace_id=run.trace_id,
        agent=run.agent,
        turns=len(evidence.turns),
        tool_calls=len(evidence.calls),
        failed_tool_calls=len(failures(evidence)),
        findings=sorted(findings, key=lambda finding: finding.severity != "alert"),
        not_checked=not_checked,
        ending=run.ending,
        spans=run.spans,
        iterations=run.iterations,
        seconds=run.seconds,
    )
