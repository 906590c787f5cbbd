"""Undoes what Langfuse does to a trace that it stores, so that it reads as it would have if sent to us."""

from typing import Any

from msgspec.structs import replace

from analyzers.traces.dialects.langfuse import PREFIX
from analyzers.traces.span import Event, Span
from analyzers.traces.values import as_dict, as_list, as_name, dig, parsed

MARKER = PREFIX + "metadata"

_TRACE_FACTS = ("session.id", "user.id", "langfuse.release", "langfuse.environment", PREFIX + "metadata")


def gather(spans: list[Span]) -> list[Span]:
    return _without_stand_in([_with_strands_ending(span) for span in spans])


def is_stand_in(span_id: str, trace_id: str) -> bool:
    """The root that Langfuse makes of a trace's own record. It never ends."""
    return span_id.lower() == f"t-{trace_id}".lower()


def _without_stand_in(spans: list[Span]) -> list[Span]:
    stand_in = next((span for span in spans if is_stand_in(span.span_id, span.trace_id)), None)
    if stand_in and len(spans) == 1:
        return [replace(stand_in, end=stand_in.start)]
    facts: dict[str, Any] = {}
    if stand_in:
        get = stand_in.attributes.get
        facts = {"langfuse.trace.name": stand_in.name} | {key: get(key) for key in _TRACE_FACTS if get(key)}
        if sum(span.parent_id == stand_in.span_id for span in spans) == 1:
            facts |= {"langfuse.trace." + side: get(PREFIX + side) for side in ("input", "output")}
    return [
        replace(span, parent_id="", attributes=facts | span.attributes)
        if is_stand_in(span.parent_id, span.trace_id)
        else span
        for span in spans
        if not is_stand_in(span.span_id, span.trace_id)
    ]


def with_content(span: Span) -> Span:
    """Langfuse moves the content into `input` and `output`, and drops the attributes and events that held it."""
    given, returned = span.attributes.get(PREFIX + "input"), span.attributes.get(PREFIX + "output")
    keys: tuple[str, ...] = ()
    if "openinference.span.kind" in span.attributes:
        keys = "input.value", "output.value"
    elif "gen_ai.operation.name" in span.attributes:
        messages = list(map(as_dict, as_list(parsed(given))))
        if any("parts" in message for message in messages):
            keys = "gen_ai.input.messages", "gen_ai.output.messages"
        elif span.scope.startswith("strands") or isinstance(dig(returned, "message"), str):
            events = [Event(f"gen_ai.{as_name(message.get('role'))}.message", None, message) for message in messages]
            choice = [Event("gen_ai.choice", None, as_dict(parsed(returned)))] if returned else []
            return replace(span, events=events + choice)
    content = {key: value for key, value in zip(keys, (given, returned), strict=False) if value is not None}
    return replace(span, attributes=content | span.attributes) if content else span


def _with_strands_ending(span: Span) -> Span:
    """In the newer conventions Langfuse keeps none of Strands' outputs, which say why a run stopped at a tool."""
    get = span.attributes.get
    if not span.scope.startswith("strands") or get(PREFIX + "output") or span.error is not None:
        return span
    if get("gen_ai.operation.name") == "execute_tool" and not get("gen_ai.tool.status"):
        return replace(span, error="Interrupt")
    if get("gen_ai.operation.name") == "invoke_agent":  # It counts only if the last turn did call tools.
        return replace(span, attributes={"gen_ai.response.finish_reasons": "tool_use"} | span.attributes)
    return span
