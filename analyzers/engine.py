"""Runs every check over a run."""

import logging
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from analyzers.checks import CHECKS
from analyzers.checks.check import MOST_UNSURE, Check
from analyzers.diagnosis import Diagnosis, Finding, TimeShare, ToolUse, Unsure
from analyzers.facts import Facts, NotChecked
from analyzers.facts.timing import total
from analyzers.history import History
from analyzers.outline import outline
from analyzers.prices import priced
from analyzers.run import Ending, Run
from analyzers.settings import Settings
from analyzers.walkthrough import walkthrough

log = logging.getLogger(__name__)

T = TypeVar("T")


def diagnose(run: Run, settings: Settings = Settings(), history: History = History()) -> Diagnosis:  # noqa: B008
    facts = Facts(_or_none(lambda: priced(run, settings.prices), run) or run, settings, history)
    found: list[tuple[Check, Finding]] = []
    unsure: list[Unsure] = []
    skipped: dict[str, str] = {}
    for check in CHECKS:
        if reason := _apply(check, facts, found, unsure):
            skipped[check.name] = reason
    replaced = {name for check, _ in found for name in check.replaces}
    findings = _related(found, replaced) if found else []
    unsure = [one for one in unsure if one.check not in replaced]
    time = _or_none(lambda: facts.timing, run)
    specifics, sourced = _or_none(facts.grounding_tally, run) or (None, None)
    return Diagnosis(
        trace_id=run.trace_id,
        agent=run.agent,
        turns=sum(turn.error is None for turn in facts.turns),
        tool_calls=len(facts.calls),
        failed_tool_calls=len(facts.failed),
        findings=findings,
        unsure=unsure,
        not_checked=[*run.gaps, *_by_reason(skipped)],
        tools=_or_none(lambda: _tool_uses(facts), run) or [],
        ending=run.ending,
        spans=run.spans,
        iterations=run.iterations,
        seconds=time.seconds + time.waiting if time else run.seconds,
        waiting_seconds=time.waiting if time else 0,
        input_tokens=total([turn.input_tokens for turn in facts.turns]),
        output_tokens=total([turn.output_tokens for turn in facts.turns]),
        cost=total([turn.cost for turn in facts.turns]),
        has_content=bool(
            facts.request or any(turn.text for turn in facts.turns) or any(call.text for call in facts.calls)
        ),
        specifics=specifics,
        sourced_specifics=sourced,
        outline=outline(facts.calls, findings[0]) if findings else [],
        walkthrough=walkthrough(findings, unsure, skipped, has_retrieval=bool(facts.retrievals)),
        time_split=[TimeShare(name, seconds) for name, seconds in time.shares.items()] if time else [],
    )


def _apply(check: Check, facts: Facts, found: list[tuple[Check, Finding]], unsure: list[Unsure]) -> str | None:
    """Add what a check finds to the lists. Gives the reason if it could not be made."""
    if check.name in facts.settings.disabled_checks:
        return "turned off for this agent"
    if facts.run.ending is Ending.RUNNING and not check.while_running:
        return "the run has not ended"
    most = len(unsure) + MOST_UNSURE
    try:
        for result in check.find(facts):
            if isinstance(result, Finding):
                result.check, result.family = check.name, check.family
                found.append((check, result))
            elif len(unsure) < most:
                unsure.append(Unsure(result.reason, result.quote, check.name))
    except NotChecked as reason:
        return str(reason)
    except MemoryError:  # Whoever set the limit has to know.
        raise
    except Exception:
        log.exception("The %s check failed on run %r", check.name, facts.run.trace_id)
        return "the check itself failed; see the log"
    return None


def _related(found: list[tuple[Check, Finding]], replaced: set[str]) -> list[Finding]:
    """The findings once the checks' declared relations are applied: alerts first, led by one that none explains."""
    softened = {check.softens for check, _ in found}
    for _, finding in found:
        if finding.family in softened:
            finding.severity = "note"
    alerts = [
        (check, finding) for check, finding in found if finding.severity == "alert" and check.name not in replaced
    ]
    kept = [one for one in found if one[0].name not in replaced and (alerts or not one[0].only_beside_an_alert)]
    for _, alert in alerts:
        by, note = next(((check, finding) for check, finding in kept if alert.check in check.causes), (None, None))
        if by and note and not alert.cause:
            alert.cause, alert.summary = note.check, f"{note.summary} {alert.summary}"
            # A note too weak to stand alone has the least promising fix.
            alert.fixes.insert(len(alert.fixes) if by.only_beside_an_alert else 0, note.fixes[0])
    explained = {name for check, _ in alerts for name in check.explains}
    return sorted((finding for _, finding in kept), key=lambda one: (one.severity != "alert", one.check in explained))


def _tool_uses(facts: Facts) -> list[ToolUse]:
    uses = {name: ToolUse(name, calls) for name, calls in Counter([call.name for call in facts.calls]).items()}
    if facts.failed:
        failed, unrecovered = (Counter(call.name for call in calls) for calls in (facts.failed, facts.unrecovered))
        for name, last in {call.name: call.failure for call in facts.failed if call.failure}.items():
            uses[name] = ToolUse(
                name, uses[name].calls, failed[name], unrecovered[name], last.kind, last.status, last.safe
            )
    return list(uses.values())


def _or_none(work_out: Callable[[], T], run: Run) -> T | None:
    """A figure that cannot be worked out must not cost the findings."""
    try:
        return work_out()
    except MemoryError:
        raise
    except Exception:
        log.exception("A figure could not be worked out for run %r", run.trace_id)
        return None


def _by_reason(skipped: dict[str, str]) -> list[str]:
    checks: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        checks.setdefault(reason, []).append(name)
    # Nearly every check waits for a run's end, and naming them all would say nothing.
    return [
        f"{'most checks' if 2 * len(names) > len(CHECKS) else ', '.join(names)}: {reason}"
        for reason, names in checks.items()
    ]
