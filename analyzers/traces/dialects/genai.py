"""OpenTelemetry's GenAI conventions, with the content in attributes or in span events."""

from typing import Any

from analyzers.traces.dialects.reading import Kind, Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_list, as_name, as_number, dig, first, parsed

MARKERS = ("gen_ai.operation.name", "gen_ai.request.model", "gen_ai.tool.name", "gen_ai.agent.name", "gen_ai.system")

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("invoke_agent", "invoke_workflow"), "agent"),
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "responses"), "model"),
    **dict.fromkeys(("chat.completions", "chat.streaming_completions"), "model"),  # Semantic Kernel
    **dict.fromkeys(("acompletion", "aresponses", "anthropic_messages"), "model"),  # LiteLLM
    **dict.fromkeys(("retrieval", "retrieve", "vector_db_retrieve"), "retrieval"),
    **dict.fromkeys(("execute_tool", "agent_handoff"), "tool"),
}
_PREVIOUS_RESPONSE = ("gen_ai.request.previous_response.id", "openai.request.previous_response_id")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CONTENT_EVENTS = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
EVENTS = (*_MESSAGE_EVENTS, "gen_ai.choice", *_CONTENT_EVENTS)
BODY = "gen_ai.event.content"  # Where an event has what a log record has in its body.


def read(span: Span) -> Reading:
    attributes = span.attributes
    for event in span.events:
        if event.name in _CONTENT_EVENTS:
            attributes = event.attributes | attributes
    get = attributes.get
    kind = _kind(span)
    reading = Reading(
        kind=kind,
        agent=get("gen_ai.agent.name") or get("gen_ai.workflow.name") or None,
        error="" if get("gen_ai.tool.status") == "error" or get("error.type") else None,
    )
    if kind == "tool":
        reading.name, reading.call_id = get("gen_ai.tool.name"), get("gen_ai.tool.call.id")
        reading.hands_to = get("gen_ai.handoff.to_agent")
        reading.input = first(attributes, "gen_ai.tool.call.arguments", "gen_ai.tool.input", "input.value")
        reading.output = first(attributes, "gen_ai.tool.call.result", "gen_ai.tool.output", "output.value")
        if reading.input is None and "gen_ai.input.messages" in attributes:  # Strands
            reading.input = _part(get("gen_ai.input.messages")).get("arguments")
            reading.output = reading.output or _part(get("gen_ai.output.messages")).get("response")
    elif kind == "retrieval":
        reading.input, reading.output = get("gen_ai.retrieval.query.text"), get("gen_ai.retrieval.documents")
    elif kind != "other":
        _read_exchange(attributes, reading)
    if span.events and kind != "other":
        _read_events(span, reading)
    return reading


def _kind(span: Span) -> Kind | None:
    attributes = span.attributes
    operation = as_name(attributes.get("gen_ai.operation.name"))
    if operation in _KINDS:
        return _KINDS[operation]
    if "gen_ai.tool.name" in attributes and (not operation or "gen_ai.tool.call.result" in attributes):
        return "tool"
    if operation:
        return "other"
    if "gen_ai.request.model" in attributes and "llm.request.type" not in attributes:
        return "other" if "embed" in f"{span.name} {attributes['gen_ai.request.model']}".lower() else "model"
    return None


def _part(messages: Any) -> dict[str, Any]:
    return next((as_dict(part) for message in as_list(parsed(messages)) for part in as_list(dig(message, "parts"))), {})


def _read_exchange(attributes: dict[str, Any], reading: Reading) -> None:
    get = attributes.get
    reading.input = first(attributes, "gen_ai.input.messages", "gen_ai.prompt")
    reading.output = first(attributes, "gen_ai.output.messages", "gen_ai.completion")
    reading.instructions = get("gen_ai.system_instructions")
    reading.tools = first(attributes, "gen_ai.tool.definitions", "gen_ai.agent.tools")
    reading.model = first(attributes, "gen_ai.response.model", "gen_ai.request.model")
    reading.input_tokens = first(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
    reading.output_tokens = first(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
    reading.response_id = get("gen_ai.response.id")
    reading.previous_response_id = first(attributes, *_PREVIOUS_RESPONSE)
    reading.cost = first(attributes, "operation.cost", "gen_ai.usage.cost")
    reading.first_token_seconds = as_number(
        first(attributes, "gen_ai.response.time_to_first_chunk", "gen_ai.client.operation.time_to_first_chunk")
    )
    if reading.first_token_seconds is None and (milliseconds := as_number(get("gen_ai.server.time_to_first_token"))):
        reading.first_token_seconds = milliseconds / 1000  # Strands, the one to write it on spans, counts in these.
    reasons = parsed(get("gen_ai.response.finish_reasons"))
    if reasons is None and reading.kind == "agent":
        reasons = [as_dict(message).get("finish_reason") for message in as_list(parsed(reading.output))]
    reading.finish_reason = (reasons[-1] if reasons else None) if isinstance(reasons, list) else reasons


def _read_events(span: Span, reading: Reading) -> None:
    """On a tool's span, `gen_ai.tool.message` holds the arguments. On a model's it holds a result."""
    asked = [event for event in span.events if event.name in _MESSAGE_EVENTS]
    choice = next((_body(event.attributes) for event in span.events if event.name == "gen_ai.choice"), None)
    is_tool = reading.kind == "tool"
    if asked and reading.input is None:
        reading.input = (
            asked[0].attributes.get("content")
            if is_tool
            else lambda: [_message(_MESSAGE_EVENTS[event.name], _body(event.attributes)) for event in asked]
        )
    if choice is not None:
        reading.finish_reason = reading.finish_reason or choice.get("finish_reason")
        if reading.output is None:
            reading.output = choice.get("message") if is_tool else lambda: [_message("assistant", choice)]


def _body(fields: dict[str, Any]) -> dict[str, Any]:
    return as_dict(parsed(fields.get(BODY))) or fields


def _message(role: str, body: dict[str, Any]) -> dict[str, Any]:
    raw = first(body, "content", "message")
    content = parsed(raw)
    if isinstance(content, dict) and "role" in content:
        return content
    is_parts = isinstance(content, list) and all(isinstance(part, dict) for part in content)
    recorded = {} if raw is None else {"content": content if is_parts else raw}
    return {"tool_call_id": body.get("id"), **body, "role": role, **recorded}
