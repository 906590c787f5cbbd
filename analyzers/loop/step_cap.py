from collections import Counter
from collections.abc import Iterator

from analyzers.check import check
from analyzers.diagnosis import Finding
from analyzers.error.advice import error_words, remedy
from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.progress.tracker import progress
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.turns import closing_turn
from analyzers.run import Ending
from analyzers.wording import count, how_often, prompt_line

_LONGEST_NOTICE = 120  # Characters: one sentence.
_NOTICE = any_of(  # It says that the agent itself stopped, and not a job that the user asked about.
    r"\W*(?:(?:sorry|error|i|i've|have|the|agent|was|has)\W+){0,3}(?:(?:stopped|reached|hit|exceeded) (?:\w+ ){0,3}"
    r"(?:max(?:imum)? (?:number of )?(?:iteration|step|turn)s|(?:iteration|step|turn) limit)|need more steps)"
)
_FORCE_AN_ANSWER = "At the limit, have the agent answer with what it has instead of stopping dead"


@check("step-cap", "loop")
def step_cap(evidence: Evidence) -> Iterator[Finding]:
    """The run ended at its limit of steps or rounds, or the platform forced an answer out of it.

    The limit is the symptom, so the finding points at what used the steps up: a loop, a failing tool, polling, paging
    or searching with no end, or a task that needs more steps than it gets. Mend that before raising the limit. A
    pause for a person's approval is not a cap.
    """
    forced = "forced-answer" in evidence.phases
    if not forced and evidence.run.ending is not Ending.CAPPED and not _ends_on_a_notice(evidence):
        return
    finding = _what_used_the_steps(evidence)
    spent = count(len(evidence.turns), "turn") if evidence.turns else count(len(evidence.calls), "call")
    if not forced:
        answered = closing_turn(evidence) and not _ends_on_a_notice(evidence)
        finding.summary += f" The run hit its step limit after {spent}{'' if answered else ', with no answer'}."
    elif _ends_on_a_repeat(evidence):
        finding.headline = "was made to answer after repeating a call"
        finding.summary += " The platform forced an answer because the model repeated a call."
    else:
        finding.headline = "ran out of rounds and was made to answer"
        finding.summary += f" The platform forced an answer because the rounds ran out, after {spent}."
    yield finding


def _ends_on_a_notice(evidence: Evidence) -> bool:
    """Some frameworks raise no error at the cap, and put a line of their own where the answer would be."""
    closing = closing_turn(evidence)
    text = closing.text or "" if closing and len(evidence.calls) > 1 else ""
    return len(text) < _LONGEST_NOTICE and bool(_NOTICE.match(text.lower()))


def _ends_on_a_repeat(evidence: Evidence) -> bool:
    asked = [(call.name, arguments) for call, arguments in zip(evidence.calls, arguments_of(evidence), strict=True)]
    return bool(asked) and evidence.calls[-1].arguments is not None and asked[-1] in asked[:-1]


def _what_used_the_steps(evidence: Evidence) -> Finding:
    calls, failed = evidence.calls, failures(evidence)
    if loop := next((finding for finding in evidence.findings if finding.check == "loop"), None):
        summary = f"The loop on {loop.tool} that began at call {loop.first_call} used up the steps."
        fixes = [f"Mend the loop on {loop.tool} first: a higher limit would only make it longer", _FORCE_AN_ANSWER]
        return _finding(loop.cause, loop.tool, loop.first_call, summary, fixes)
    if failed and 2 * len(failed) >= len(calls):
        tool, indexes = _busiest(evidence, list(failed))
        failure = failed[indexes[-1]]
        times = how_often(len(indexes))
        summary = f"Failing calls used up the steps: {tool} failed {times}, last with {error_words(failure)}."
        stop = prompt_line(f"If {tool} fails twice, stop and report the error.")
        return _finding("tool", tool, indexes[0] + 1, summary, [remedy(failure, tool), stop, _FORCE_AN_ANSWER])
    if (waits := progress(evidence).waits) and 2 * len(waits) >= len(calls):
        tool, indexes = _busiest(evidence, waits)
        summary = f"Waiting used up the steps: {tool} was called {how_often(len(indexes))} for something still pending."
        fixes = [f"Wait inside {tool}, with a timeout, so that a poll costs no step", _FORCE_AN_ANSWER]
        return _finding("tool", tool, indexes[0] + 1, summary, fixes)
    if _ends_on_a_repeat(evidence):
        tool = calls[-1].name
        summary = f"The model asked {tool} for the same thing again at call {len(calls)}."
        fixes = [
            prompt_line(f"Never repeat a call to {tool}. If its result is not enough, say what is missing."),
            f"Check that {tool} returns what the task needs, plainly enough for the model to see it",
        ]
        return _finding("plan", tool, len(calls), summary, fixes)
    return _open_ended(evidence)


def _open_ended(evidence: Evidence) -> Finding:
    calls = evidence.calls
    if len(calls) >= evidence.settings.loop_calls:
        tool, indexes = _busiest(evidence, list(range(len(calls))))
        if 3 * len(indexes) >= 2 * len(calls):
            summary = f"An open-ended search: {tool} was called {len(indexes)} times from call {indexes[0] + 1} on."
            fixes = [
                f"Give {tool} a filter or larger pages, so that fewer calls reach the answer",
                prompt_line(f"Call {tool} at most {max(2, len(indexes) // 2)} times, then answer with what you have."),
                _FORCE_AN_ANSWER,
            ]
            return _finding("plan", tool, indexes[0] + 1, summary, fixes)
    if not any(call.result for call in calls):
        fixes = ["Record tool calls and their content, to tell a loop from a long task", _FORCE_AN_ANSWER]
        return _finding(None, None, None, "The trace does not show what used up the steps.", fixes)
    fixes = ["Split or narrow the task, or raise the limit if it really needs more steps", _FORCE_AN_ANSWER]
    return _finding(
        "plan", None, None, "The task seems to need more steps than it gets: no loop shows in the trace.", fixes
    )


def _busiest(evidence: Evidence, indexes: list[int]) -> tuple[str, list[int]]:
    tool = Counter(evidence.calls[index].name for index in indexes).most_common(1)[0][0]
    return tool, [index for index in indexes if evidence.calls[index].name == tool]


def _finding(cause: str | None, tool: str | None, first_call: int | None, summary: str, fixes: list[str]) -> Finding:
    return Finding(
        cause=cause, tool=tool, first_call=first_call, headline="hit its step limit", summary=summary, fixes=fixes
    )
