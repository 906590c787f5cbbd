"""What Mastra adds to the GenAI conventions."""

from typing import Any

from msgspec.structs import replace

from analyzers.traces.dialects.reading import ABSENT, Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, dig, parsed

MARKERS = ("mastra.span.type",)

_INPUT, _OUTPUT = "mastra.model_generation.input", "mastra.model_step.output"


def read(span: Span) -> Reading | None:
    get = span.attributes.get
    if get("mastra.span.type") == "agent_run":
        output = get("mastra.agent_run.output")
        # An agent that runs out of steps only ends without text.
        reason = "tool_calls" if dig(output, "text") == "" else None
        return Reading(kind="agent", input=get("mastra.agent_run.input"), output=_reply(output), finish_reason=reason)
    if get("mastra.span.type") == "model_inference":
        # In the span's own messages a placeholder stands for each call and result.
        preview = ABSENT if "[tool-result: " in str(get("gen_ai.input.messages")) else None
        return Reading(input=get(_INPUT) or preview, output=_reply(get(_OUTPUT)))
    return None


def gather(spans: list[Span]) -> list[Span]:
    """A model call's output is on the step around it, and the first call's whole input on the span around that."""
    by_id = {span.span_id: span for span in spans}

    def completed(span: Span) -> Span:
        step = by_id.get(span.parent_id)
        if step is None or span.attributes.get("mastra.span.type") != "model_inference":
            return span
        more = {_OUTPUT: step.attributes.get(_OUTPUT)}
        if step.attributes.get("mastra.model_step.step_index") == 0 and step.parent_id in by_id:
            more[_INPUT] = by_id[step.parent_id].attributes.get(_INPUT)
        return replace(span, attributes=span.attributes | more)

    return list(map(completed, spans))


def _reply(output: Any) -> Any:
    fields = as_dict(parsed(output))
    if (content := fields.get("object") or fields.get("text")) is None:
        return None
    return [{"role": "assistant", "content": fields.get("text") or content, "tool_calls": fields.get("toolCalls")}]
