"""Gemini's automatic function calling under OpenInference: one model span, with the loop in its response."""

from analyzers.traces.dialects.reading import Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_list, dig, parsed

MARKERS = ("openinference.span.kind",)

_HISTORY = "automatic_function_calling_history"


def read(span: Span) -> Reading | None:
    get = span.attributes.get
    if get("openinference.span.kind") != "LLM":
        return None
    if isinstance(raw := get("output.value"), str) and _HISTORY in raw:
        response = as_dict(parsed(raw))
        given = as_list(dig(get("input.value"), "contents"))  # The history begins with these.
        if loop := as_list(response.get(_HISTORY))[len(given) or 1 :]:
            return Reading(output=[*loop, {"candidates": response.get("candidates")}], holds_loop=True)
    if "message.tool_calls.0.tool_call.function.name" in span.attributes:
        return Reading(gap="Gemini's client ran tools whose results are not in the trace")
    return None
