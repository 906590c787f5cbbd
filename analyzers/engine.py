"""Runs every check over a run."""

import logging
from collections.abc import Callable
from typing import TypeVar

from analyzers import error, hallucination, latency, loop
from analyzers.check import Check, NotChecked
from analyzers.diagnosis import Diagnosis, Finding, TimeShare
from analyzers.evidence import Evidence
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.grounding.specifics import tally
from analyzers.evidence.timing import timing
from analyzers.evidence.waste import total
from analyzers.history import History
from analyzers.outline import outline
from analyzers.run import Ending, Run
from analyzers.settings import Settings
from analyzers.walkthrough import walkthrough

log = logging.getLogger(__name__)

T = TypeVar("T")

CHECKS = (*loop.CHECKS, *error.CHECKS, *latency.CHECKS, *hallucination.CHECKS)

# Each of these can be the reason for those after it, and for any check that is not listed.
_ROOTS = (
    "loop",
    "ignored-error",
    "config-error",
    "step-cap",
    "failed-run",
    "no-tools",
    "missing-tool",
    "unbacked-claim",
)
_BROKEN = "the check itself failed; see the log"


def diagnose(run: Run, settings: Settings = Settings(), history: History = History()) -> Diagnosis:  # noqa: B008
    evidence = Evidence(run, settings, history)
    skipped = {check.name: reason for check in CHECKS if (reason := _apply(check, evidence))}
    findings = sorted(evidence.findings, key=_rank)
    time = _or_none(timing, evidence)
    specifics, sourced = _or_none(tally, evidence) or (None, None)
    diagnosis = Diagnosis(
        trace_id=run.trace_id,
        agent=run.agent,
        turns=sum(turn.error is None for turn in evidence.turns),
        tool_calls=len(evidence.calls),
        failed_tool_calls=len(_or_none(failures, evidence) or ()),
        findings=findings,
        not_checked=[*run.gaps, *_by_reason(skipped)],
        ending=run.ending,
        spans=run.spans,
        iterations=run.iterations,
        seconds=time.seconds + time.waiting if time else run.seconds,
        waiting_seconds=time.waiting if time else 0,
        input_tokens=total([turn.input_tokens for turn in evidence.turns]),
        output_tokens=total([turn.output_tokens for turn in evidence.turns]),
        cost=total([turn.cost for turn in evidence.turns]),
        has_content=any(turn.text for turn in evidence.turns)
        or any(call.result for call in evidence.calls)
        or bool(run.question),
        specifics=specifics,
        sourced_specifics=sourced,
        outline=_or_none(lambda _: outline(evidence, findings[0]), evidence) or [] if findings else [],
        walkthrough=walkthrough(evidence, skipped),
        time_split=[TimeShare(name, seconds) for name, seconds in time.shares.items()] if time else [],
    )
    evidence.known.clear()  # Its parts refer back to it, so they would otherwise wait for the garbage collector.
    return diagnosis


def _apply(check: Check, evidence: Evidence) -> str | None:
    """Add what a check finds to the evidence. Gives the reason if it could not be made."""
    if check.name in evidence.settings.disabled_checks:
        return "turned off for this agent"
    if evidence.run.ending is Ending.RUNNING and not check.while_running:
        return "the run has not ended"
    try:
        for finding in check.find(evidence):
            finding.check, finding.family = check.name, check.family
            evidence.findings.append(finding)
    except NotChecked as reason:
        return str(reason)
    except Exception:
        log.exception("The %s check failed on run %r", check.name, evidence.run.trace_id)
        return _BROKEN
    return None


def _or_none(work_out: Callable[[Evidence], T], evidence: Evidence) -> T | None:
    """A figure that cannot be worked out must not cost the findings."""
    try:
        return work_out(evidence)
    except Exception:
        log.exception("A figure could not be worked out for run %r", evidence.run.trace_id)
        return None


def _rank(finding: Finding) -> tuple[bool, int, bool]:
    root = _ROOTS.index(finding.check) if finding.check in _ROOTS else len(_ROOTS)
    return finding.severity != "alert", root, finding.family == "latency"


def _by_reason(skipped: dict[str, str]) -> list[str]:
    checks: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        checks.setdefault(reason, []).append(name)
    # Nearly every check waits for a run's end, and naming them all would say nothing.
    return [
        f"{'most checks' if 2 * len(names) > len(CHECKS) else ', '.join(names)}: {reason}"
        for reason, names in checks.items()
    ]
