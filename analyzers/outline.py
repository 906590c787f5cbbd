"""A run's calls in a few rows."""

from itertools import groupby

from analyzers.diagnosis import CallGroup, Finding
from analyzers.evidence import Evidence
from analyzers.evidence.calls.failures import empties, failures
from analyzers.evidence.waste import wall_seconds
from analyzers.history import History
from analyzers.run import Run
from analyzers.settings import Settings

_ROWS = 5  # What fits under an alert on a phone.


def call_statuses(run: Run) -> list[str]:
    """How each tool call went, as `CallGroup.status` says it."""
    evidence = Evidence(run, Settings(), History())
    return [_status(evidence, index) for index in range(len(evidence.calls))]


def outline(evidence: Evidence, finding: Finding) -> list[CallGroup]:
    """The row before the one where the trouble begins, and those after it. Else the run's last rows."""
    calls = evidence.calls
    trouble = finding.first_call or min(finding.calls, default=len(calls) + 1)
    runs = groupby(
        range(len(calls)), key=lambda index: (calls[index].name, _status(evidence, index), index + 1 < trouble)
    )
    rows = [(tool, status, list(indexes)) for (tool, status, _), indexes in runs]
    before = sum(indexes[-1] + 1 < trouble for _, _, indexes in rows)
    start = max(0, min(before - 1, len(rows) - _ROWS))
    return [
        CallGroup(indexes[0] + 1, indexes[-1] + 1, tool, status, wall_seconds(calls[index] for index in indexes))
        for tool, status, indexes in rows[start : start + _ROWS]
    ]


def _status(evidence: Evidence, index: int) -> str:
    if failure := failures(evidence).get(index):
        return str(failure.status or "error")
    call = evidence.calls[index]
    if call.result is None and call.end is None:
        return "unknown"
    return "empty" if index in empties(evidence) else "ok"
