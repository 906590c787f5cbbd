from collections import defaultdict
from collections.abc import Iterator
from zlib import crc32

from analyzers.checks.check import check
from analyzers.checks.remedies import due_to, error_words, in_words, lasting_remedies
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.errors import CallFailure
from analyzers.lexicon.results import CLOCKWORK
from analyzers.wording import how_often

_SETTINGS = ("auth", "permission", "address")  # Kinds of failure that lie in the set-up, whatever was asked for.
_NOT_SET_UP = ("unknown-tool", "command", "refused")
_RECENT_RUNS = 20  # A failure that comes less often than a few times in this many runs is not the set-up's doing.
_MOST_REPORTED = 3  # More would bury the other findings.


@check("config-error", "error", explains=("step-cap", "failed-run"))
def config_error(facts: Facts) -> Iterator[Finding]:
    """A tool fails in a way that no retry mends: credentials, a scope, a subdomain, a field name or a bad id.

    Any other error counts once the same call has failed twice alike. It is a note until it shows in
    `config_error_runs` of the agent's last twenty runs. Then it alerts, even if the agent reported it each time. The
    finding names the setting to look at.

    Rate limits, server errors and timeouts pass by themselves and are left alone. So are a mistake that the agent
    mended and a failure of its own code. A missing record recurs only if it is the same one, so users' typos never
    add up to an alert.
    """
    groups = defaultdict(list)
    for call in facts.failed:
        if call.failure and not call.failure.transient and call.failure_kind not in _NOT_SET_UP:
            groups[call.name, call.failure_kind].append((call, call.failure))
    worked = {call.name: call.number for call in facts.calls if not call.failure and call.step.result is not None}
    lasting = [
        failed
        for (tool, _), failed in groups.items()
        if worked.get(tool, 0) < failed[-1][0].number and _is_deterministic(facts, failed)
    ]
    for failed in lasting[:_MOST_REPORTED]:
        yield _finding(facts, [call for call, _ in failed], failed[-1][1], tool_works=failed[0][0].name in worked)


def _is_deterministic(facts: Facts, failed: list[tuple[Call, CallFailure]]) -> bool:
    last, failure = failed[-1]
    if "syntax" in failure.text.lower():  # The model wrote it badly, and may well not next time.
        return False
    if failure.kind in (*_SETTINGS, "input"):
        return True
    given = [value.lower().strip("#") for value in last.arguments.values()]
    user_gave_it = given and all(value in facts.request for value in given)
    if failure.kind == "not-found" and (failure.status or not user_gave_it):
        return True
    tries = [(call.request, failure.text) for call, failure in failed if call.step.arguments is not None]
    return len(set(tries)) < len(tries)


def _finding(facts: Facts, calls: list[Call], failure: CallFailure, tool_works: bool) -> Finding:
    tool, signature = failure.tool, _signature(calls[-1], failure, tool_works)
    past = [run.config_errors for run in facts.history.runs[-(_RECENT_RUNS - 1) :]]
    runs = 1 + sum(signature in errors for errors in past)
    recurs = runs >= facts.settings.config_error_runs
    summary = f"{in_words(failure)}, and retrying will not help."
    summary += f" {tool} failed {how_often(len(calls))} with {error_words(failure)}"
    summary += f", as it has in {runs} of the last {len(past) + 1} runs." if runs > 1 else "."
    finding = Finding(
        cause=failure.kind,
        severity="alert" if recurs else "note",
        tool=tool,
        first_call=calls[0].number,
        calls=[call.number for call in calls],
        headline=f"keeps failing on {tool}" if recurs else f"hit a lasting error in {tool}",
        summary=summary,
        fixes=lasting_remedies(failure),
        signature=signature,
    )
    return due_to(failure, finding)


def _signature(call: Call, failure: CallFailure, tool_works: bool) -> str:
    """Missing records and refused items are the same fault again only if it is the same record or item."""
    general = f"{call.name}:{failure.kind}"
    if failure.kind in _SETTINGS and not tool_works:
        return general
    text = CLOCKWORK.sub("#", failure.text.lower())
    is_named = any(len(value) > 2 and value.lower() in text for value in call.arguments.values())
    particulars = text if failure.kind == "input" or is_named else f"{text}{call.given}"
    # Sixteen bits tell faults apart, and are too few to give an id away.
    return f"{general}:{crc32(ascii(particulars).encode()) & 0xFFFF:04x}"
