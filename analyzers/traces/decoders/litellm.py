"""LiteLLM's logging payloads, as its callbacks and its proxy's `generic_api` logger write them: one a model call."""

from typing import Any

from analyzers.traces.decoders.batch import SpanBatch, bounded_resource, span_id, time_at
from analyzers.traces.span import Span
from analyzers.traces.values import as_name, dig, first


def recognises(record: dict[str, Any]) -> bool:
    return "call_type" in record and "startTime" in record


def decode(record: dict[str, Any], batch: SpanBatch) -> None:
    get = record.get
    call_id = first(record, "litellm_call_id", "id", "request_id")
    is_chat = as_name(get("call_type")).endswith(("completion", "responses", "messages", "generate_content"))
    attributes = {
        "gen_ai.operation.name": "chat" if is_chat else get("call_type"),
        "gen_ai.request.model": get("model"),
        "gen_ai.input.messages": get("messages"),
        "gen_ai.output.messages": get("response"),
        "gen_ai.system_instructions": dig(get("model_parameters"), "instructions"),
        "gen_ai.tool.definitions": dig(get("model_parameters"), "tools"),
        "gen_ai.usage.input_tokens": get("prompt_tokens"),
        "gen_ai.usage.output_tokens": get("completion_tokens"),
        "gen_ai.usage.cost": get("response_cost"),
        "session.id": get("session_id"),
        "user.id": get("end_user"),
    }
    span = Span(
        trace_id=as_name(get("trace_id") or call_id),
        span_id=span_id(call_id),
        name="litellm_request",
        start=time_at(record, "startTime"),
        end=time_at(record, "endTime"),
        error=as_name(get("error_str")) if get("status") == "failure" else None,
        attributes={key: value for key, value in attributes.items() if value},
        resource=bounded_resource({"service.name": as_name(dig(get("metadata"), "user_api_key_alias"))}),
        scope="litellm",
    )
    batch.add(span)
