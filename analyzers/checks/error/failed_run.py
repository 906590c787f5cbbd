from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.checks.remedies import due_to, error_words, model_remedies, remedy
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.facts.errors import CallFailure, read_error
from analyzers.facts.timing import BETWEEN
from analyzers.lexicon.errors import CANCELLED, NAMES_A_MODEL, TOO_LONG
from analyzers.run import Ending, ModelTurn, ToolCall, UserMessage
from analyzers.wording import count, duration, prompt_line


@check("failed-run", "error", replaces=("broken-reply",))
def failed_run(facts: Facts) -> Iterator[Finding]:
    """The run crashed, timed out, lost its model API, or ended on a failed call with no reply.

    The cause is `crash`, `timeout`, `model-api` or `unanswered`, and the fix follows from the error. A model call
    that worked when retried, a failure that the agent reported, a step limit and a pause for approval are left
    alone. A run that its caller cancelled is a note.
    """
    run = facts.run
    last = next((step for step in reversed(run.steps) if isinstance(step, ModelTurn | ToolCall | UserMessage)), None)
    if run.ending is Ending.TIMED_OUT:
        yield _timed_out(facts)
    elif run.ending is Ending.FAILED and CANCELLED.search(run.error.lower()):
        summary = f"The caller stopped the run after {count(len(facts.calls), 'tool call')}."
        fixes = ["If nobody meant to stop it, look for a timeout in the caller"]
        yield Finding(cause="cancelled", severity="note", headline="was cancelled", summary=summary, fixes=fixes)
    elif run.ending in (Ending.FAILED, Ending.FINISHED) and isinstance(last, ModelTurn) and last.error is not None:
        yield _lost_its_model(read_error(last.error or run.error))
    elif run.ending is Ending.FAILED:
        yield _crashed(facts, after_a_call=isinstance(last, ToolCall))
    elif run.ending is Ending.FINISHED and (failure := _last_failure(facts)) and _ends_unanswered(facts):
        yield _ended_on_a_call(facts, failure, "unanswered")


def _last_failure(facts: Facts) -> CallFailure | None:
    return facts.calls[-1].failure if facts.calls else None


def _ends_unanswered(facts: Facts) -> bool:
    """Without model turns, or with parts of the trace lost, a missing reply may only be missing from the trace."""
    if not facts.turns or facts.run.gaps:
        return False
    in_a_loop = facts.series and facts.series.repeats[-1].call is facts.calls[-1]
    spoke_last = isinstance(facts.run.steps[-1], UserMessage)
    return not (in_a_loop or spoke_last or facts.has_answered)


def _timed_out(facts: Facts) -> Finding:
    time = facts.timing
    summary = f"The run hit its time limit after {count(len(facts.calls), 'tool call')}."
    fixes = ["Split the task, or raise the time limit if the work really takes this long"]
    tool = None
    if time and (part := next(iter(time.shares), BETWEEN)) != BETWEEN:
        tool = part if any(call.name == part for call in facts.calls) else None
        summary += f" Of {duration(time.seconds)}, {duration(time.shares[part])} went to {tool or f'the {part} step'}."
    speed_up = f"Narrow what {tool} is asked for, and give it" if tool else "Give each tool and model call"
    fixes.insert(0, f"{speed_up} a timeout shorter than the run's")
    return Finding(cause="timeout", tool=tool, headline="timed out", summary=summary, fixes=fixes)


def _lost_its_model(failure: CallFailure) -> Finding:
    fixes = model_remedies(failure)
    summary = f"The model call failed with {error_words(failure)}, and the run ended without an answer."
    return due_to(failure, Finding(cause="model-api", headline="lost its model API", summary=summary, fixes=fixes))


def _crashed(facts: Facts, after_a_call: bool) -> Finding:
    failure = read_error(facts.run.error)
    lower = failure.text.lower()
    if NAMES_A_MODEL.search(lower) and (failure.status or failure.transient or TOO_LONG.search(lower)):
        return _lost_its_model(failure)
    if after_a_call and (of_the_call := _last_failure(facts)):
        return _ended_on_a_call(facts, of_the_call, "crash")
    if failure.kind == "timeout":
        return _timed_out(facts)
    calls = facts.calls
    where = f" after call {len(calls)}, to {calls[-1].name}" if calls else " before any tool call"
    finding = Finding(
        cause="crash",
        headline="crashed",
        summary=f"The run failed with {error_words(failure)}{where}.",
        fixes=[
            "Find this error's stack trace in the agent's log or trace, and mend it there",
            "Catch it, so that the user gets a reply",
        ],
    )
    return due_to(failure, finding)


def _ended_on_a_call(facts: Facts, failure: CallFailure, cause: str) -> Finding:
    number, tool = len(facts.calls), failure.tool
    crashed = cause == "crash"
    handle = f"Catch errors from {tool} and hand them to the model as its result"
    report = prompt_line(f"If {tool} fails, tell the user what failed and what is left undone.")
    finding = Finding(
        cause=cause,
        tool=tool,
        first_call=number,
        calls=[number],
        headline=f"crashed on {tool}" if crashed else f"stopped without a reply after {tool} failed",
        summary=f"{tool} failed with {error_words(failure)} at call {number}, and the run ended there with no reply.",
        fixes=[remedy(failure), handle if crashed else report],
    )
    return due_to(failure, finding)
