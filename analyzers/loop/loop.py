from collections.abc import Iterator

from analyzers.check import NotChecked, check
from analyzers.diagnosis import Finding
from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.progress.tracker import is_recorded
from analyzers.evidence.waste import waste_of
from analyzers.loop.advice import explain
from analyzers.loop.cause import cause_of
from analyzers.loop.series import Series, worst_series
from analyzers.wording import quote

_SHOWN = 3  # Tries whose arguments the private view shows.


@check("loop", "loop", while_running=True)
def loop(evidence: Evidence) -> Iterator[Finding]:
    """Three or more calls brought no new information and did no new work (`loop_calls`).

    That covers the same failure under slightly changed inputs, a search reworded to no effect, a cycle of calls, a
    write repeated with only its ids or times changing, edits that leave the test output as it was, and a file read
    again at shifted offsets. The finding names the call where the series begins and what it wasted, even if the
    agent later moved on. Where an innocent reading is about as likely, twice as many calls are needed. A run that is
    still going is reported as soon as it plainly loops. The cause and tool are those of the first few repeats.

    Paging, batches, parallel calls, polling, one or two retries, mending one validation error after another, edits
    that change the test results, appending chunks, reading again after a write, repeating a step for a new request
    and making as many copies as the user asked for are left alone.

    | Cause | Sign | Fix |
    |---|---|---|
    | `tool` | The repeated calls fail or find nothing | Mend the error, cap retries, and say when to give up |
    | `plan` | The calls work and lead nowhere | Forbid rewordings, bound the search, and allow "not found" |
    | `memory` | Old work is redone, or has left the model's input | Keep a record of findings in the context |
    | `exit` | The write had succeeded, or the answer was in hand | Say what "done" means, and cap the steps |

    Falling input tokens also point to `memory`, and so do loops of one agent that keep starting at the same depth.
    """
    calls, needed = evidence.calls, evidence.settings.loop_calls
    if series := worst_series(evidence):
        yield _finding(evidence, series)
    elif len(calls) > needed and sum(not is_recorded(call) for call in calls) >= needed:
        raise NotChecked("tool results were not recorded")


def _finding(evidence: Evidence, series: Series) -> Finding:
    cause = cause_of(evidence, series)
    summary, fixes = explain(evidence, series, cause)
    tool = evidence.calls[series.main[0]].name
    return Finding(
        cause=cause.name,
        tool=tool,
        first_call=series.first + 1,
        calls=sorted({index + 1 for index in (series.first, series.main[0], *series.repeats)}),
        headline=f"is looping on {tool}",
        summary=summary,
        fixes=fixes,
        private=[f"Call {index + 1} was given {quote(_arguments(evidence, index))}" for index in series.main[:_SHOWN]],
        waste=waste_of(evidence, series.repeats),
    )


def _arguments(evidence: Evidence, index: int) -> str:
    arguments = sorted(arguments_of(evidence)[index].items())
    return ", ".join(f"{path[1:]}={value}" if path else value for path, value in arguments) or "no arguments"
