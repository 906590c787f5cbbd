from collections.abc import Iterator
from itertools import groupby

from analyzers.check import NotChecked, check
from analyzers.diagnosis import Finding
from analyzers.error.advice import error_words, remedy
from analyzers.evidence import Evidence
from analyzers.evidence.failures import failures
from analyzers.evidence.progress import arguments_of
from analyzers.evidence.waste import waste_of
from analyzers.loop.advice import explain
from analyzers.loop.cause import cause_of
from analyzers.loop.series import Series, worst_series
from analyzers.run import Ending
from analyzers.wording import quote

_SHOWN = 3  # Tries whose arguments the private view shows.


@check("loop", "loop", while_running=True)
def loop(evidence: Evidence) -> Iterator[Finding]:
    """Three or more calls brought no new information and did no new work (`loop_calls`).

    That covers the same failure under slightly changed inputs, a search reworded to no effect, a cycle of calls, a
    write repeated with only its ids or times changing, edits that leave the test output as it was, and a file read
    again at shifted offsets. The finding names the call where the series begins and what it wasted, even if the
    agent later moved on. Where an innocent reading is about as likely, twice as many calls are needed. A run that is
    still going is reported as soon as it plainly loops.

    Paging, batches, parallel calls, polling, one or two retries, mending one validation error after another, edits
    that change the test results, appending chunks, reading again after a write and repeating a step for a new
    request are left alone.

    | Cause | Sign | Fix |
    |---|---|---|
    | `tool` | The repeated calls fail or find nothing | Mend the error, cap retries, and say when to give up |
    | `plan` | The calls work and lead nowhere | Forbid rewordings, bound the search, and allow "not found" |
    | `memory` | Old work is redone, or has left the model's input | Keep a record of findings in the context |
    | `exit` | The write had succeeded, or the answer was in hand | Say what "done" means, and cap the steps |

    Falling input tokens also point to `memory`, and so do loops of one agent that keep starting at the same depth.
    """
    if series := worst_series(evidence):
        yield _finding(evidence, series)
    elif len(evidence.calls) > evidence.settings.loop_calls:
        unrecorded = sum(
            call.result is None and (call.error is None or call.arguments is None) for call in evidence.calls
        )
        if finding := _failing_up_to_the_cap(evidence):
            yield finding
        elif unrecorded >= evidence.settings.loop_calls:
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


def _failing_up_to_the_cap(evidence: Evidence) -> Finding | None:
    """Without content, the one thing that shows a loop: a tool marked as failed turn after turn until the cap."""
    calls = evidence.calls
    if evidence.run.ending is not Ending.CAPPED or calls[-1].error is None or calls[-1].arguments is not None:
        return None
    _, streak = next(groupby(reversed(range(len(calls))), key=lambda i: (calls[i].name, calls[i].error is None)))
    indexes = sorted(streak)
    turns = {-1 - index if (turn := calls[index].turn) is None else turn for index in indexes}
    if len(turns) <= evidence.settings.loop_calls:
        return None
    tool, failure = calls[-1].name, failures(evidence)[indexes[-1]]
    return Finding(
        cause="tool",
        tool=tool,
        first_call=indexes[0] + 1,
        calls=[index + 1 for index in indexes],
        headline=f"is looping on {tool}",
        summary=f"The agent kept calling a failing tool. {tool} failed {len(indexes)} times in a row with "
        f"{error_words(failure)}, from call {indexes[0] + 1} until the step limit.",
        fixes=[
            remedy(failure, tool),
            f"Cap retries of {tool} at 2 in code",
            "Turn on content capture to see the arguments and the error",
        ],
        waste=waste_of(evidence, indexes[1:]),
    )
