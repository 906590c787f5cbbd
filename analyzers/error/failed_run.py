import re
from collections.abc import Iterator

from analyzers.check import check
from analyzers.diagnosis import Finding
from analyzers.error.advice import error_words, remedy
from analyzers.evidence import Evidence
from analyzers.evidence.calls.error_text import Failure, Kind, read_error
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.timing import BETWEEN, timing
from analyzers.evidence.turns import closing_turn
from analyzers.run import Ending, ModelTurn, ToolCall, UserMessage
from analyzers.wording import count, duration, prompt_line

_CANCELLED = re.compile(
    r"CancelledError|KeyboardInterrupt|GeneratorExit|(?:cancell?ed|aborted) by (?:the )?(?:user|client)"
)
_TOO_LONG = re.compile(r"context.(?:length|window)|too (?:long|many tokens)|maximum context", re.IGNORECASE)
_NAMES_A_MODEL = re.compile(r"\b(?:model|llm|openai|anthropic|gemini|bedrock)", re.IGNORECASE)
_MODEL_REMEDIES: dict[Kind, str] = {
    "rate-limit": "Raise the model's rate limit or quota, or run fewer agents at once",
    "auth": "Renew or correct the model provider's API key",
    "permission": "Give the API key access to this model",
    "address": "Check the model client's base URL",
    "not-found": "Check the model's name: it may have been retired",
    "input": "Compare the request with what this model accepts: its parameters, tool schemas and order of messages",
    "timeout": "Give the model client a longer timeout, or stream the answer",
}


@check("failed-run", "error")
def failed_run(evidence: Evidence) -> Iterator[Finding]:
    """The run crashed, timed out, lost its model API, or ended on a failed call with no reply.

    The cause is `crash`, `timeout`, `model-api` or `unanswered`, and the fix follows from the error. A model call
    that worked when retried, a failure that the agent reported, a step limit and a pause for approval are left
    alone. A run that its caller cancelled is a note.
    """
    run = evidence.run
    last = next((step for step in reversed(run.steps) if isinstance(step, ModelTurn | ToolCall | UserMessage)), None)
    if run.ending is Ending.TIMED_OUT:
        yield _timed_out(evidence)
    elif run.ending is Ending.FAILED and _CANCELLED.search(run.error):
        summary = f"The caller stopped the run after {count(len(evidence.calls), 'tool call')}."
        fixes = ["If nobody meant to stop it, look for a timeout in the caller"]
        yield Finding(cause="cancelled", severity="note", headline="was cancelled", summary=summary, fixes=fixes)
    elif run.ending in (Ending.FAILED, Ending.FINISHED) and isinstance(last, ModelTurn) and last.error is not None:
        yield _lost_its_model(read_error(last.error or run.error))
    elif run.ending is Ending.FAILED:
        yield _crashed(evidence, after_a_call=isinstance(last, ToolCall))
    elif run.ending is Ending.FINISHED and _ends_unanswered(evidence):
        yield _ended_on_a_call(evidence, "unanswered")


def _ends_unanswered(evidence: Evidence) -> bool:
    """Without model turns, or with parts of the trace lost, a missing reply may only be missing from the trace."""
    if len(evidence.calls) - 1 not in failures(evidence) or not evidence.turns or evidence.run.gaps:
        return False
    in_a_loop = any(len(evidence.calls) in finding.calls for finding in evidence.findings if finding.check == "loop")
    spoke_last = isinstance(evidence.run.steps[-1], UserMessage)
    return not (in_a_loop or spoke_last or closing_turn(evidence))


def _timed_out(evidence: Evidence) -> Finding:
    time = timing(evidence)
    summary = f"The run hit its time limit after {count(len(evidence.calls), 'tool call')}."
    fixes = ["Split the task, or raise the time limit if the work really takes this long"]
    tool = None
    if time and (part := next(iter(time.shares), BETWEEN)) != BETWEEN:
        tool = part if any(call.name == part for call in evidence.calls) else None
        summary += f" Of {duration(time.seconds)}, {duration(time.shares[part])} went to {tool or f'the {part} step'}."
    speed_up = f"Narrow what {tool} is asked for, and give it" if tool else "Give each tool and model call"
    fixes.insert(0, f"{speed_up} a timeout shorter than the run's")
    return Finding(cause="timeout", tool=tool, headline="timed out", summary=summary, fixes=fixes)


def _lost_its_model(failure: Failure) -> Finding:
    if _TOO_LONG.search(failure.text):
        fixes = ["Shorten tool results, and summarise old turns", "Use a model with a larger context window"]
    else:
        fixes = [_MODEL_REMEDIES.get(failure.kind, "Check the model provider's status page")]
        fixes.append(
            "Retry model calls with back-off, and set a fallback model" if failure.transient else "Then run it again"
        )
    summary = f"The model call failed with {error_words(failure)}, and the run ended without an answer."
    return Finding(cause="model-api", headline="lost its model API", summary=summary, fixes=fixes)


def _crashed(evidence: Evidence, after_a_call: bool) -> Finding:
    failure = read_error(evidence.run.error)
    if _NAMES_A_MODEL.search(failure.text) and (failure.status or failure.transient or _TOO_LONG.search(failure.text)):
        return _lost_its_model(failure)
    if after_a_call and len(evidence.calls) - 1 in failures(evidence):
        return _ended_on_a_call(evidence, "crash")
    if failure.kind == "timeout":
        return _timed_out(evidence)
    calls = evidence.calls
    where = f" after call {len(calls)}, to {calls[-1].name}" if calls else " before any tool call"
    return Finding(
        cause="crash",
        headline="crashed",
        summary=f"The run failed with {error_words(failure)}{where}.",
        fixes=[
            "Find this error's stack trace in the agent's log or trace, and mend it there",
            "Catch it, so that the user gets a reply",
        ],
    )


def _ended_on_a_call(evidence: Evidence, cause: str) -> Finding:
    number = len(evidence.calls)
    tool, failure = evidence.calls[-1].name, failures(evidence)[number - 1]
    crashed = cause == "crash"
    handle = f"Catch errors from {tool} and hand them to the model as its result"
    report = prompt_line(f"If {tool} fails, tell the user what failed and what is left undone.")
    return Finding(
        cause=cause,
        tool=tool,
        first_call=number,
        calls=[number],
        headline=f"crashed on {tool}" if crashed else f"stopped without a reply after {tool} failed",
        summary=f"{tool} failed with {error_words(failure)} at call {number}, and the run ended there with no reply.",
        fixes=[remedy(failure, tool), handle if crashed else report],
    )
