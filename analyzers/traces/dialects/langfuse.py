"""Langfuse's observations, as its SDK exports them. The decoder gives its API's replies the same attributes."""

from functools import partial
from typing import Any

from analyzers.traces.dialects.reading import Kind, Reading, agent_in
from analyzers.traces.payloads import tokens_of
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_list, as_name, as_time, dig, parsed

PREFIX = "langfuse.observation."
MARKERS = (PREFIX + "type", PREFIX + "input", "langfuse.trace.name")

_KINDS: dict[str, Kind] = {"agent": "agent", "generation": "model", "tool": "tool", "retriever": "retrieval"}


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
