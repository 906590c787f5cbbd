from collections import Counter
from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.checks.loop.cause import cause_of
from analyzers.checks.remedies import due_to, error_words, remedy
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.talk_loops import idle_handoffs
from analyzers.lexicon.replies import STEP_LIMIT_NOTICE
from analyzers.run import Ending
from analyzers.wording import count, how_often, prompt_line

_LONGEST_NOTICE = 120  # Characters: one sentence.
_FORCE_AN_ANSWER = "At the limit, have the agent answer with what it has instead of stopping dead"


@check("step-cap", "loop")
def step_cap(facts: Facts) -> Iterator[Finding]:
    """The run ended at its limit of steps or rounds, or the platform forced an answer out of it.

    The limit is the symptom, so the finding points at what used the steps up: a loop, a failing tool, polling, paging
    or searching with no end, or a task that needs more steps than it gets. Mend that before raising the limit. A
    pause for a person's approval is not a cap.
    """
    forced = "forced-answer" in facts.phases
    if not forced and facts.run.ending is not Ending.CAPPED and not _ends_on_a_notice(facts):
        return
    finding = _what_used_the_steps(facts)
    spent = count(len(facts.turns), "turn") if facts.turns else count(len(facts.calls), "call")
    if not forced:
        answered = facts.has_answered and not _ends_on_a_notice(facts)
        finding.summary += f" The run hit its step limit after {spent}{'' if answered else ', with no answer'}."
    elif _ends_on_a_repeat(facts):
        finding.headline = "was made to answer after repeating a call"
        finding.summary += " The platform forced an answer because the model repeated a call."
    else:
        finding.headline = "ran out of rounds and was made to answer"
        finding.summary += f" The platform forced an answer because the rounds ran out, after {spent}."
    yield finding


def _ends_on_a_notice(facts: Facts) -> bool:
    """Some frameworks raise no error at the cap, and put a line of their own where the answer would be."""
    text = facts.last_reply.lower if facts.last_reply and len(facts.calls) > 1 else ""
    return len(text) < _LONGEST_NOTICE and bool(STEP_LIMIT_NOTICE.match(text))


def _ends_on_a_repeat(facts: Facts) -> bool:
    asked = [call.request for call in facts.calls]
    return bool(asked) and facts.calls[-1].step.arguments is not None and asked[-1] in asked[:-1]


def _what_used_the_steps(facts: Facts) -> Finding:
    calls, failed = facts.calls, facts.failed
    if len(targets := idle_handoffs(facts.run, calls)) > max(2, len(calls) / 2):
        summary = f"Hand-offs used up the steps: {len(targets)} came in a row, with no work in between."
        fixes = ["Give the task one owner, and cap hand-offs in code", _FORCE_AN_ANSWER]
        return _finding("handoff", None, summary, fixes)
    if series := facts.series:
        tool = series.main[0].name
        summary = f"The loop on {tool} that began at call {series.first.number} used up the steps."
        fixes = [f"Mend the loop on {tool} first: a higher limit would only make it longer", _FORCE_AN_ANSWER]
        finding = _finding(cause_of(facts, series).name, series.main[0], summary, fixes)
        finding.first_call = series.first.number
        return due_to(series.main[-1].failure, finding)
    if failed and 2 * len(failed) >= len(calls) and (failure := (busiest := _busiest(failed))[-1].failure):
        tool, times = failure.tool, how_often(len(busiest))
        summary = f"Failing calls used up the steps: {tool} failed {times}, last with {error_words(failure)}."
        stop = prompt_line(f"If {tool} fails twice, stop and report the error.")
        return due_to(failure, _finding("tool", busiest[0], summary, [remedy(failure), stop, _FORCE_AN_ANSWER]))
    if (waits := facts.progress.waits) and 2 * len(waits) >= len(calls):
        polls = _busiest(waits)
        tool = polls[0].name
        summary = f"Waiting used up the steps: {tool} was called {how_often(len(polls))} for something still pending."
        fixes = [f"Wait inside {tool}, with a timeout, so that a poll costs no step", _FORCE_AN_ANSWER]
        return _finding("tool", polls[0], summary, fixes)
    if _ends_on_a_repeat(facts):
        tool = calls[-1].name
        summary = f"The model asked {tool} for the same thing again at call {len(calls)}."
        fixes = [
            prompt_line(f"Never repeat a call to {tool}. If its result is not enough, say what is missing."),
            f"Check that {tool} returns what the task needs, plainly enough for the model to see it",
        ]
        return _finding("plan", calls[-1], summary, fixes)
    return _open_ended(facts)


def _open_ended(facts: Facts) -> Finding:
    calls = facts.calls
    if len(calls) >= facts.settings.loop_calls and 3 * len(busiest := _busiest(calls)) >= 2 * len(calls):
        tool = busiest[0].name
        summary = f"An open-ended search: {tool} was called {len(busiest)} times from call {busiest[0].number} on."
        fixes = [
            f"Give {tool} a filter or larger pages, so that fewer calls reach the answer",
            prompt_line(f"Call {tool} at most {max(2, len(busiest) // 2)} times, then answer with what you have."),
            _FORCE_AN_ANSWER,
        ]
        return _finding("plan", busiest[0], summary, fixes)
    if not any(call.text for call in calls):
        fixes = ["Record tool calls and their content, to tell a loop from a long task", _FORCE_AN_ANSWER]
        return _finding(None, None, "The trace does not show what used up the steps.", fixes)
    fixes = ["Split or narrow the task, or raise the limit if it really needs more steps", _FORCE_AN_ANSWER]
    return _finding("plan", None, "The task seems to need more steps than it gets: no loop shows in the trace.", fixes)


def _busiest(calls: list[Call]) -> list[Call]:
    """Those of the tool that has the most."""
    tool = Counter(call.name for call in calls).most_common(1)[0][0]
    return [call for call in calls if call.name == tool]


def _finding(cause: str | None, first: Call | None, summary: str, fixes: list[str]) -> Finding:
    tool, number = (first.name, first.number) if first else (None, None)
    return Finding(
        cause=cause, tool=tool, first_call=number, headline="hit its step limit", summary=summary, fixes=fixes
    )
