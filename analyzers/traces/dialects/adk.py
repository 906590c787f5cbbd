"""Google ADK's legacy attributes. Its current ones are the GenAI conventions."""

from functools import partial
from typing import Any

from analyzers.traces.dialects.reading import Reading
from analyzers.traces.span import Span
from analyzers.traces.values import dig

_PREFIX = "gcp.vertex.agent."
MARKERS = (_PREFIX + "llm_request", _PREFIX + "tool_response")

_WITHHELD = ("{}", "<not specified>", "<not serializable>")


def read(span: Span) -> Reading:
    def content(name: str) -> Any:
        value = span.attributes.get(_PREFIX + name)
        return None if value in _WITHHELD else value

    if span.attributes.get("gen_ai.tool.name") in ("(merged tools)", "(merged)"):  # A summary of parallel calls.
        return Reading(kind="other")
    if _PREFIX + "tool_response" in span.attributes:
        result = content("tool_response")
        arguments = content("tool_call_args") or (None if result is None else {})
        return Reading(kind="tool", input=arguments, output=result)
    request = content("llm_request")
    return Reading(
        kind="model" if span.name == "call_llm" else None,
        input=request,
        output=content("llm_response"),
        instructions=partial(dig, request, "config", "system_instruction"),
        tools=partial(dig, request, "config", "tools"),
    )
