"""A run's calls in a few rows."""

from itertools import groupby

from analyzers.diagnosis import CallGroup, Finding
from analyzers.facts.calls import Call, read_calls
from analyzers.facts.timing import wall_seconds
from analyzers.run import Run
from analyzers.settings import Settings

_ROWS = 5  # What fits under an alert on a phone.


def call_statuses(run: Run, settings: Settings = Settings()) -> list[str]:  # noqa: B008
    """How each tool call went, as `CallGroup.status` says it."""
    return list(map(_status, read_calls(run, settings)))


def outline(calls: list[Call], finding: Finding) -> list[CallGroup]:
    """The row before the one where the trouble begins, and those after it. Else the run's last rows."""
    trouble = finding.first_call or min(finding.calls, default=len(calls) + 1)
    groups = groupby(calls, key=lambda call: (call.name, _status(call), call.number < trouble))
    rows = [(status, list(group)) for (_, status, _), group in groups]
    before = sum(group[-1].number < trouble for _, group in rows)
    start = max(0, min(before - 1, len(rows) - _ROWS))
    return [
        CallGroup(group[0].number, group[-1].number, group[0].name, status, wall_seconds(call.step for call in group))
        for status, group in rows[start : start + _ROWS]
    ]


def _status(call: Call) -> str:
    if call.failure:
        return str(call.failure.status or "error")
    if call.step.result is None:
        return "unknown" if call.step.end is None else "ok"
    return "empty" if call.is_empty else "ok"
