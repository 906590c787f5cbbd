from collections import defaultdict
from collections.abc import Iterator
from zlib import crc32

from analyzers.check import check
from analyzers.diagnosis import Finding
from analyzers.error.advice import error_words, in_words, remedy
from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.calls.error_text import Failure
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.progress.noise import without_noise
from analyzers.evidence.replies import request
from analyzers.wording import how_often

_SETTINGS = ("auth", "permission", "address")  # Kinds of failure that lie in the set-up, whatever was asked for.
_RECENT_RUNS = 20  # A failure that comes less often than a few times in this many runs is not the set-up's doing.
_MOST_REPORTED = 3  # More would bury the other findings.


@check("config-error", "error")
def config_error(evidence: Evidence) -> Iterator[Finding]:
    """A tool fails in a way that no retry mends: credentials, a scope, a subdomain, a field name or a bad id.

    Any other error counts once the same call has failed twice alike. It is a note until it shows in
    `config_error_runs` of the agent's last twenty runs. Then it alerts, even if the agent reported it each time. The
    finding names the setting to look at.

    Rate limits, server errors and timeouts pass by themselves and are left alone. So are a mistake that the agent
    mended and a failure of its own code. A missing record recurs only if it is the same one, so users' typos never
    add up to an alert.
    """
    failed = failures(evidence)
    if not failed:
        return
    groups = defaultdict(list)
    for index, failure in failed.items():
        if not failure.transient and failure.kind not in ("unknown-tool", "command"):
            groups[evidence.calls[index].name, failure.kind].append(index)
    worked = {
        call.name: index for index, call in enumerate(evidence.calls) if index not in failed and call.result is not None
    }
    lasting = [
        (tool, indexes)
        for (tool, _), indexes in groups.items()
        if worked.get(tool, -1) < indexes[-1] and _is_deterministic(evidence, indexes)
    ]
    for tool, indexes in lasting[:_MOST_REPORTED]:
        yield _finding(evidence, indexes, failed[indexes[-1]], tool_works=tool in worked)


def _is_deterministic(evidence: Evidence, indexes: list[int]) -> bool:
    failed = failures(evidence)
    kind = failed[indexes[-1]].kind
    if "syntax" in failed[indexes[-1]].text.lower():  # The model wrote it badly, and may well not next time.
        return False
    if kind in _SETTINGS or kind == "input":
        return True
    if kind == "not-found" and (failed[indexes[-1]].status or not _user_gave_it(evidence, indexes[-1])):
        return True
    recorded = [index for index in indexes if evidence.calls[index].arguments is not None]
    tries = {(frozenset(arguments_of(evidence)[index].items()), failed[index].text) for index in recorded}
    return len(tries) < len(recorded)


def _user_gave_it(evidence: Evidence, index: int) -> bool:
    said, values = request(evidence), arguments_of(evidence)[index].values()
    return bool(values) and all(value.lower().strip("#") in said for value in values)


def _finding(evidence: Evidence, indexes: list[int], failure: Failure, tool_works: bool) -> Finding:
    tool = evidence.calls[indexes[0]].name
    signature = _signature(evidence, indexes[-1], failure, tool_works)
    past = [run.config_errors for run in evidence.history.runs[-(_RECENT_RUNS - 1) :]]
    runs = 1 + sum(signature in errors for errors in past)
    recurs = runs >= evidence.settings.config_error_runs
    summary = f"{in_words(failure)}, and retrying will not help."
    summary += f" {tool} failed {how_often(len(indexes))} with {error_words(failure)}"
    summary += f", as it has in {runs} of the last {len(past) + 1} runs." if runs > 1 else "."
    return Finding(
        cause=failure.kind,
        severity="alert" if recurs else "note",
        tool=tool,
        first_call=indexes[0] + 1,
        calls=[index + 1 for index in indexes],
        headline=f"keeps failing on {tool}" if recurs else f"hit a lasting error in {tool}",
        summary=summary,
        fixes=[remedy(failure, tool), f"Call {tool} by hand with the agent's own settings to confirm the fix"],
        signature=signature,
    )


def _signature(evidence: Evidence, index: int, failure: Failure, tool_works: bool) -> str:
    """Missing records and refused items are the same fault again only if it is the same record or item."""
    general = f"{evidence.calls[index].name}:{failure.kind}"
    if failure.kind in _SETTINGS and not tool_works:
        return general
    text, arguments = without_noise(failure.text), arguments_of(evidence)[index]
    named = [value for value in arguments.values() if len(value) > 2 and value in text]
    particulars = text if failure.kind == "input" or named else f"{text}{sorted(arguments.items())}"
    # Sixteen bits tell faults apart, and are too few to give an id away.
    return f"{general}:{crc32(ascii(particulars).encode()) & 0xFFFF:04x}"
