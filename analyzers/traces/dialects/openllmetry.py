"""OpenLLMetry (Traceloop). From 0.5x on it writes the GenAI conventions as well, which are read first."""

from functools import partial
from typing import Any

from analyzers.traces.dialects.flattened import unflatten
from analyzers.traces.dialects.reading import Kind, Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_list, as_name, dig, parsed

MARKERS = ("traceloop.span.kind", "traceloop.workflow.name", "llm.request.type", "gen_ai.prompt.0.role")

_KINDS: dict[str, Kind] = {"workflow": "agent", "agent": "agent", "tool": "tool", "task": "other"}
_PROPERTY = "traceloop.association.properties."


def read(span: Span) -> Reading:
    attributes = span.attributes
    get = attributes.get
    reading = Reading(
        kind=_KINDS.get(as_name(get("traceloop.span.kind"))),
        name=get("traceloop.entity.name"),
        agent=get(_PROPERTY + "lc_agent_name") or get("traceloop.workflow.name"),
        input=get("traceloop.entity.input"),
        output=get("traceloop.entity.output"),
        call_id=get(_PROPERTY + "lc_tool_call_id"),
    )
    if reading.kind == "agent":
        reading.input, reading.output = partial(_inside, reading.input), partial(_inside, reading.output)
    if request_type := get("llm.request.type"):
        reading.kind = "model" if request_type in ("chat", "completion", "acompletion") else "other"
    has_prompt = "gen_ai.prompt.0.role" in attributes or "gen_ai.prompt.0.content" in attributes
    if has_prompt and not span.dropped_attributes:
        reading.input = partial(_messages, attributes, "gen_ai.prompt.")
    if reading.kind in ("model", None):
        # The completion is written last, so it is the first thing that the limit on attributes cuts short.
        reading.output = None if span.dropped_attributes else _messages(attributes, "gen_ai.completion.") or None
        reading.tools = lambda: unflatten(attributes, "llm.request.functions.") or None
        reading.finish_reason = get("gen_ai.completion.0.finish_reason")
    return reading


def _inside(envelope: Any) -> Any:
    return dig(envelope, "inputs") or dig(envelope, "outputs") or envelope


def _messages(attributes: dict[str, Any], prefix: str) -> list[Any]:
    return [_with_parts(as_dict(message)) for message in unflatten(attributes, prefix)]


def _with_parts(message: dict[str, Any]) -> dict[str, Any]:
    """Content in parts, such as Anthropic's, is written as JSON text."""
    parts = as_list(parsed(message.get("content")))
    if parts and all(as_dict(part).get("type") in ("text", "tool_use", "tool_result", "image") for part in parts):
        return {**message, "content": parts}
    return message
