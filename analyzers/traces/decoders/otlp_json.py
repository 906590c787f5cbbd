"""OTLP in JSON, as exporters post it and as the Collector's file exporter writes it."""

import base64
import binascii
from collections.abc import Iterator
from typing import Any

from analyzers.traces import records
from analyzers.traces.decoders.batch import SpanBatch, an_object, bounded_resource, list_at, scope_name, time_at
from analyzers.traces.limits import MAX_NESTING, too_deep
from analyzers.traces.span import Event, Span
from analyzers.traces.values import as_count, as_dict, as_list, as_name, as_number, first

STATUS_ERROR = 2
REMOTE_PARENT = 0x200  # Among a span's flags.

_GROUPS = ("resourceSpans", "resource_spans", "batches")  # The last is Grafana Tempo's.
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs")
_LOG_GROUPS = ("resourceLogs", "resource_logs")


def recognises(record: dict[str, Any]) -> bool:
    return any(key in record for key in (*_GROUPS, *_LOG_GROUPS))


def decode(record: dict[str, Any], batch: SpanBatch) -> None:
    batch.each(_items(record, _GROUPS), "span", lambda item: batch.add(_span(an_object(item[0]), *item[1:])))
    logs = _items(record, _LOG_GROUPS)
    batch.each(logs, "log record", lambda item: batch.add_record(_record(an_object(item[0]), *item[1:])))


def _items(record: dict[str, Any], groups: tuple[str, ...]) -> Iterator[tuple[Any, dict[str, Any], str]]:
    for group in map(an_object, list_at(record, *groups)):
        resource = bounded_resource(_attributes(as_dict(group.get("resource")).get("attributes")))
        for scope in map(an_object, list_at(group, *_SCOPES)):
            name = scope_name(as_dict(scope.get("scope")).get("name"))
            for item in list_at(scope, "spans", "logRecords", "log_records"):
                yield item, resource, name


def _record(raw: dict[str, Any], resource: dict[str, Any], scope: str) -> Span | None:
    time = _time(raw, "timeUnixNano", "time_unix_nano") or _time(raw, "observedTimeUnixNano", "observed_time_unix_nano")
    event = Event(as_name(first(raw, "eventName", "event_name")), time, _attributes(raw.get("attributes")))
    trace_id, span_id = _id(first(raw, "traceId", "trace_id")), _id(first(raw, "spanId", "span_id")).lower()
    return records.as_span(trace_id, span_id, event, _value(raw.get("body"), 0), resource, scope)


def _span(raw: dict[str, Any], resource: dict[str, Any], scope: str) -> Span:
    status = as_dict(raw.get("status"))
    failed = status.get("code") in (STATUS_ERROR, "2", "STATUS_CODE_ERROR", "ERROR")
    parent = _id(first(raw, "parentSpanId", "parent_span_id")).lower()
    return Span(
        trace_id=_id(first(raw, "traceId", "trace_id")),
        span_id=_id(first(raw, "spanId", "span_id")).lower(),
        parent_id=parent if parent.strip("0") else "",
        name=as_name(raw.get("name")),
        start=_time(raw, "startTimeUnixNano", "start_time_unix_nano"),
        end=_time(raw, "endTimeUnixNano", "end_time_unix_nano"),
        error=as_name(status.get("message")) if failed else None,
        attributes=_attributes(list_at(raw, "attributes")),
        events=[
            Event(as_name(e.get("name")), _time(e, "timeUnixNano", "time_unix_nano"), _attributes(e.get("attributes")))
            for e in map(as_dict, list_at(raw, "events"))
        ],
        resource=resource,
        dropped_attributes=as_count(first(raw, "droppedAttributesCount", "dropped_attributes_count")) or 0,
        local_root=bool((as_count(raw.get("flags")) or 0) & REMOTE_PARENT),
        scope=scope,
    )


def _time(raw: dict[str, Any], *keys: str) -> float | None:
    """Nanoseconds, even where the number is small enough to pass for seconds."""
    nanoseconds = as_number(first(raw, *keys))
    return (nanoseconds / 1e9 if nanoseconds is not None and 0 <= nanoseconds < 2**64 else time_at(raw, *keys)) or None


def _id(value: object) -> str:
    """Hex, as OTLP asks, or base64, as protobuf's stock JSON writer has it. Ids of 8 and 16 bytes end in `=`."""
    text = as_name(value)
    try:
        return base64.b64decode(text, validate=True).hex() if text.endswith("=") else text
    except (binascii.Error, ValueError):
        return text


def _attributes(pairs: object, depth: int = 0) -> dict[str, Any]:
    return {as_name(p.get("key")): _value(p.get("value"), depth) for p in as_list(pairs) if isinstance(p, dict)}


def _value(value: Any, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise too_deep()
    if not isinstance(value, dict):
        return value
    for kind, inner in value.items():
        if inner is None:
            continue
        if kind in ("arrayValue", "array_value"):
            return [_value(item, depth + 1) for item in as_list(as_dict(inner).get("values"))]
        if kind in ("kvlistValue", "kvlist_value"):
            return _attributes(as_dict(inner).get("values"), depth + 1)
        if kind in ("intValue", "int_value") and isinstance(inner, str) and len(inner) <= 20:
            return int(inner) if inner.removeprefix("-").isdecimal() else inner
        return inner
    return None
