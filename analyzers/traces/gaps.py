"""What the model knew and we cannot see. Without a word of it, facts from there would look made up."""

from collections.abc import Iterable

from analyzers.run import Run, ToolCall, UserMessage
from analyzers.traces.messages import Entry
from analyzers.traces.payloads import ATTACHMENT
from analyzers.traces.values import REDACTED

HISTORY_IS_ELSEWHERE = "the earlier turns are kept by the model's provider, and are not in the trace"
SESSION_BEGAN_EARLIER = "the session's earlier prompts have not been seen"
RESULT_WITHOUT_CALL = "a tool's result has no call"
CALLS_ARE_MISSING = "the model asked for tools, of which the trace has no record"


def message_gaps(entries: Iterable[Entry]) -> list[str]:
    gaps = []
    for entry in entries:
        if entry.unread:
            gaps.append("a message has a part that was withheld or is of an unknown kind")
        elif entry.text is None and entry.role in ("system", "user"):
            gaps.append("the text of a message was not recorded")
    return gaps


def conversation_gaps(run: Run) -> list[str]:
    gaps = []
    for step in (*run.earlier, *run.steps):
        text = step.result if isinstance(step, ToolCall) else step.text if isinstance(step, UserMessage) else None
        if text and ATTACHMENT in text:
            gaps.append("the model was given an image or a file, which cannot be read here")
        if text and REDACTED in text:
            gaps.append("the instrumentation hid part of what the model was given")
    for call in (step for step in run.earlier if isinstance(step, ToolCall)):
        if call.result is None and call.error is None:
            gaps.append("a tool's result in an earlier turn was not recorded")
        elif call.turn is None and call.arguments is None:
            gaps.append(RESULT_WITHOUT_CALL)
    return list(dict.fromkeys(gaps))
