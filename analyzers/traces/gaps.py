"""What the model knew and we cannot see. Without a word of it, facts from there would look made up."""

from collections.abc import Iterable

from analyzers.run import Run, ToolCall, UserMessage
from analyzers.traces.messages import Entry
from analyzers.traces.payloads import ATTACHMENT

HISTORY_IS_ELSEWHERE = "the earlier turns are kept by the model's provider, and are not in the trace"
CALLS_ARE_MISSING = "the model asked for tools, of which the trace has no record"


def message_gaps(entries: Iterable[Entry]) -> list[str]:
    gaps = []
    for entry in entries:
        if entry.unread:
            gaps.append("a message has a part that was withheld or is of an unknown kind")
        elif entry.text is None and entry.role in ("system", "user"):
            gaps.append("the text of a message was not recorded")
    return list(dict.fromkeys(gaps))


def conversation_gaps(run: Run) -> list[str]:
    gaps = []
    for step in (*run.earlier, *run.steps):
        text = step.result if isinstance(step, ToolCall) else step.text if isinstance(step, UserMessage) else None
        if text and ATTACHMENT in text:
            gaps.append("the model was given an image or a file, which cannot be read here")
    if any(isinstance(step, ToolCall) and step.result is None and step.error is None for step in run.earlier):
        gaps.append("a tool's result in an earlier turn was not recorded")
    return list(dict.fromkeys(gaps))
