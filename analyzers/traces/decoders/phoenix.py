"""Spans from Phoenix's API, and from the console exporter of OpenTelemetry's Python SDK, which look much alike."""

from typing import Any

from analyzers.traces.decoders.batch import SpanBatch, bounded_resource, list_at, span_id, time_at
from analyzers.traces.limits import MAX_NESTING, too_deep
from analyzers.traces.span import Event, Span
from analyzers.traces.values import as_dict, as_name, as_time, first, parsed

_NAMESPACES = ("llm", "input", "output", "tool", "retrieval", "openinference", "session", "agent", "gen_ai")
_JSON_VALUES = ("value", "json_schema", "parameters", "arguments", "result", "messages", "metadata", "definitions")
_LONGEST_KEY = 100  # A prefix is repeated on every key below it.
_USUAL_ATTRIBUTE_LIMIT = 128  # Phoenix does not say how many were dropped, so a span this full may have lost some.


def recognises(record: dict[str, Any]) -> bool:
    return "span_id" in as_dict(record.get("context"))


def decode(record: dict[str, Any], batch: SpanBatch) -> None:
    context = record["context"]
    status = as_dict(record.get("status")) or record
    attributes: dict[str, Any] = {}
    for key, value in as_dict(record.get("attributes")).items():
        if key in _NAMESPACES:
            _flatten(key, value, attributes, 0)
        else:
            attributes[key] = value
    if record.get("span_kind") not in (None, "UNKNOWN"):
        attributes.setdefault("openinference.span.kind", record["span_kind"])
    if _is_receipt(attributes.get("output.value")) and record.get("span_kind") == "LLM":
        del attributes["output.value"]
    failed = status.get("status_code") == "ERROR"
    span = Span(
        trace_id=as_name(context.get("trace_id")).removeprefix("0x"),
        span_id=span_id(context["span_id"]).removeprefix("0x"),
        parent_id=span_id(record.get("parent_id")).removeprefix("0x"),
        name=as_name(record.get("name")),
        start=time_at(record, "start_time"),
        end=time_at(record, "end_time"),
        error=as_name(first(status, "status_message", "description")) if failed else None,
        attributes=attributes,
        events=[
            Event(as_name(event.get("name")), as_time(event.get("timestamp")), as_dict(event.get("attributes")))
            for event in map(as_dict, list_at(record, "events"))
        ],
        resource=bounded_resource(as_dict(as_dict(record.get("resource")).get("attributes"))),
        dropped_attributes=int(len(attributes) >= _USUAL_ATTRIBUTE_LIMIT),
    )
    batch.add(span)


def _is_receipt(output: object) -> bool:
    """Where a model's span has no output that Phoenix knows, it writes one of the response's id and model."""
    return isinstance(output, str) and len(output) < 500 and set() < as_dict(parsed(output)).keys() <= {"id", "model"}


def _flatten(key: str, value: Any, into: dict[str, Any], depth: int) -> None:
    """Phoenix's exports nest the attributes that its API gives flat."""
    if depth > MAX_NESTING:
        raise too_deep()
    is_objects = isinstance(value, list) and bool(value) and isinstance(value[0], dict)
    is_nested = (isinstance(value, dict) or is_objects) and key.rpartition(".")[2] not in _JSON_VALUES
    if is_nested and len(key) < _LONGEST_KEY:
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            _flatten(f"{key}.{name}", item, into, depth + 1)
    else:
        into[key] = value
