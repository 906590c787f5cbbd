"""Langfuse's observations, as its SDK exports them. The decoder gives its API's replies the same attributes."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from analyzers.traces.dialects.reading import Kind, Reading, agent_in
from analyzers.traces.payloads import tokens_of
from analyzers.traces.span import Event, Span
from analyzers.traces.values import as_dict, as_list, as_name, as_time, dig, parsed

PREFIX = "langfuse.observation."
MARKERS = (PREFIX + "type", PREFIX + "input", "langfuse.trace.name")
STORED = PREFIX + "metadata"  # Marks a span that came from the API.

_KINDS: dict[str, Kind] = {"agent": "agent", "generation": "model", "tool": "tool", "retriever": "retrieval"}

_TRACE_FACTS = ("session.id", "user.id", "langfuse.release", "langfuse.environment", STORED)


def read(span: Span) -> Reading:
    attributes = span.attributes

    def get(name: str) -> Any:
        value = attributes.get(PREFIX + name)
        return None if value == "null" else value

    metadata = as_dict(parsed(get("metadata")))

    def noted(name: str) -> Any:
        return metadata.get(name) or parsed(get("metadata." + name))

    is_its_own = span.scope in ("", "langfuse-sdk")  # Langfuse gives a type to every span that it is sent.
    reading = Reading(
        kind=_KINDS.get(as_name(get("type")).lower(), "other" if is_its_own else None),
        agent=agent_in(noted, span.name),
        call_id=noted("tool_call_id"),
        metadata=metadata,
        input=get("input"),
        output=get("output"),
        error=as_name(get("status_message")) if get("level") == "ERROR" else None,
    )
    if reading.kind == "model":
        given = reading.input
        if given is not None:
            reading.input, reading.tools = partial(_messages, given), partial(_tools, given)
        reading.model, reading.cost = get("model.name"), dig(get("cost_details"), "total")
        reading.input_tokens, reading.output_tokens = _tokens(as_dict(parsed(get("usage_details"))))
        first_token = as_time(parsed(get("completion_start_time")))
        if first_token is not None and span.start is not None:
            reading.first_token_seconds = first_token - span.start
    elif reading.kind in ("agent", "other", None):
        reading.input = reading.input or attributes.get("langfuse.trace.input")
        reading.output = reading.output or attributes.get("langfuse.trace.output")
    return reading


def _tokens(usage: dict[str, Any]) -> tuple[int | None, int | None]:
    """Under the names `input` and `output`, Langfuse leaves out what it counts as `input_cached_tokens` and so on."""
    parts = {
        side: sum(count for name, count in usage.items() if name.startswith(side) and type(count) is int)
        for side in ("input", "output")
        if type(usage.get(side)) is int and side + "_tokens" not in usage
    }
    return tokens_of(usage | parts)


def _is_definition(message: Any) -> bool:
    """The LangChain handler lists the tools on offer among the messages."""
    content = as_dict(as_dict(message).get("content"))
    return ("function" in content or "input_schema" in content) and "tool_call_id" not in message


def _messages(given: Any) -> Any:
    messages = parsed(given)
    return [message for message in messages if not _is_definition(message)] if isinstance(messages, list) else messages


def _tools(given: Any) -> Any:
    request = parsed(given)
    listed = [message["content"] for message in as_list(request) if _is_definition(message)]
    return listed or dig(request, "tools") or dig(request, "config", "tools")


def gather(spans: list[Span]) -> list[Span]:
    """Undoes what Langfuse does to a trace that it stores, so that it reads as it would have if sent to us."""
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
