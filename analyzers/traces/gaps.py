"""What the model knew and we cannot see. Without a word of it, facts from there would look made up."""

from analyzers.run import Run, ToolCall, UserMessage
from analyzers.traces.payloads import ATTACHMENT


def conversation_gaps(run: Run, history_is_elsewhere: bool) -> list[str]:
    gaps = ["the earlier turns are kept by the model's provider, and are not in the trace"] * history_is_elsewhere
    for step in (*run.earlier, *run.steps):
        text = step.result if isinstance(step, ToolCall) else step.text if isinstance(step, UserMessage) else None
        if text and ATTACHMENT in text:
            return [*gaps, "the model was given an image or a file, which cannot be read here"]
    return gaps
