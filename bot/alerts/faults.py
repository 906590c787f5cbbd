"""What a diagnosis means for incidents: which tools are out, what counts toward a rate, and what a mute would cover."""

import zlib
from collections.abc import Iterator
from typing import cast

from msgspec.structs import replace

from analyzers import Diagnosis, Ending, Finding
from analyzers.checks.remedies import error_words, in_words, lasting_remedies
from analyzers.diagnosis import ToolUse
from analyzers.facts.errors import CallFailure
from analyzers.lexicon.errors import FailureKind
from analyzers.model import MODEL_CHECKS, WATCH
from analyzers.wording import how_often
from bot.config import FAILING_TOOL, SURGE
from bot.store.incidents import Incident, Pattern

SLOW, DOWN = "slow", "5xx"
SET_UP = ("auth", "permission", "address")  # Kinds of failure that will be there next time too.
ASKED_FOR = ("not-found", "input", "refused")  # Kinds that one person can cause by asking for the wrong thing.

# What agents do when a tool fails. One outage brings out several of these, and is still one incident.
_BAD_ENDINGS = frozenset({"step-cap", "failed-run", "broken-reply"})
_SYMPTOMS = _BAD_ENDINGS | {"loop", "ignored-error", "config-error", "slow-run"}
# The notes that mean trouble when they become common. The others tell of how an agent is built.
_SURGING = frozenset({"weak-retrieval", "truncated-context", "guessed-input", "slow-run", "costly-run", *MODEL_CHECKS})


def outages(diagnosis: Diagnosis) -> dict[str, str]:
    """For each tool of an ended run, how it let the run down; or nothing, if it mostly worked or a retry mended it."""
    if diagnosis.ending is Ending.RUNNING:
        return {}
    return {use.tool: _outage(use) if _is_lost(use) else "" for use in diagnosis.tools}


def outage_behind(diagnosis: Diagnosis, finding: Finding) -> tuple[str, str]:
    """A finding's tool, and how that failed if its failure explains the finding."""
    if finding.check in _SYMPTOMS or finding.check == FAILING_TOOL:
        # A run that ended badly for no reason of its own is put down to a broken tool, though not to a typo.
        is_unexplained = finding.check in _BAD_ENDINGS and not (finding.tool or finding.status)
        for use in filter(_is_lost, diagnosis.tools):
            if finding.tool == use.tool or (is_unexplained and use.kind not in ASKED_FOR):
                return use.tool, _outage(use)
    return finding.tool or "", SLOW if finding.cause == "slow-tool" else ""


def is_widespread(outage: str, agents: int) -> bool:
    """Two agents may each have a bad input or key of their own, but a server's error is not their doing."""
    return agents >= (2 if outage == DOWN else 3)


def rate_findings(diagnosis: Diagnosis) -> Iterator[Finding]:
    """What would be said of this run, were it one of too many."""
    if diagnosis.ending is Ending.RUNNING:
        return
    yield from (_failing_tool(use) for use in diagnosis.tools if _is_lost(use))
    for finding in diagnosis.findings:
        # Each watch has a rate of its own, and all other verdicts of the model share one.
        watch = finding.cause if finding.check == WATCH else None
        if finding.severity == "note" and finding.check in _SURGING:
            headline = f"{finding.headline}, far more often than usual"
            cause = f"{WATCH} {watch}" if watch else finding.check
            yield replace(finding, check=SURGE, cause=cause, tool=None, headline=headline)
        elif finding.by_model:  # A model is wrong too often for one of its alerts to open an incident.
            yield replace(finding, cause=watch, severity="note")


def model_check_of(pattern: Pattern) -> tuple[str, str] | None:
    """If it is a rate of the model's findings: their check and, for a watch, its question."""
    check, _, watch = pattern.cause.partition(" ") if pattern.check == SURGE else (pattern.check, "", pattern.cause)
    return (check, watch) if check in MODEL_CHECKS else None


def countable(diagnosis: Diagnosis) -> list[Finding]:
    """What a run can be counted for, in order: its alerts, and then the rates of troubles that those do not tell of."""
    # The step limit is only where other trouble ended.
    alerts = [alert for alert in diagnosis.alerts if alert.check != "step-cap" or alert is diagnosis.lead]
    alerts = [alert for alert in alerts if not alert.by_model]
    told = {outage_behind(diagnosis, alert)[0] for alert in alerts}
    return alerts + [one for one in rate_findings(diagnosis) if not alerts or (one.tool and one.tool not in told)]


def failing_headline(tool: str) -> str:
    return f"is failing on {tool}"


def finding_for(incident: Incident, diagnosis: Diagnosis) -> Finding | None:
    """The finding for which an incident counts this run."""
    for finding in countable(diagnosis):
        tool, outage = outage_behind(diagnosis, finding)
        is_alike = (finding.check, finding.cause or "") == (incident.check, incident.cause)
        if tool == incident.tool and (is_alike or (outage and outage == incident.outage)):
            return finding
    return diagnosis.lead


def is_about_values(finding: Finding) -> bool:
    """An agent that uses no tools, or hides an error, makes up other values each time, all from the one fault."""
    return bool(finding.values) and finding.check not in ("no-tools", "ignored-error")


def marks(diagnosis: Diagnosis, finding: Finding) -> set[str]:
    """What a mute must hold to cover a finding: a mark for its fault, or one for each value that it flags."""
    tool, outage = outage_behind(diagnosis, finding)
    if is_about_values(finding):
        return {mark(finding.check, tool, value) for value in finding.values}
    return {mark(finding.check, tool, outage or finding.cause or "")}


def mark(check: str, tool: str, detail: str) -> str:
    """Too short to give a value back."""
    return f"{zlib.crc32(ascii((check, tool, detail)).encode()):08x}"


def _is_lost(use: ToolUse) -> bool:
    """A command that fails, or a tool that the model made up, is the agent's own doing."""
    return use.kind not in ("command", "unknown-tool") and (use.failed == use.calls or 2 * use.unrecovered > use.calls)


def _outage(use: ToolUse) -> str:
    # A server that is down answers now 502, now 503 and now not at all, but a 403 and a 404 have different causes.
    return DOWN if use.kind in ("unavailable", "timeout") else str(use.status or use.kind or "other")


def _failing_tool(use: ToolUse) -> Finding:
    failure = CallFailure(use.error, use.status, cast(FailureKind, use.kind or "other"), use.tool)
    error = error_words(failure) if use.error or use.status else "an error"
    return Finding(
        check=FAILING_TOOL,
        cause=_outage(use),
        tool=use.tool,
        headline=failing_headline(use.tool),
        summary=f"{in_words(failure)}. {use.tool} failed {how_often(use.failed)} with {error}.",
        fixes=lasting_remedies(failure),
    )
