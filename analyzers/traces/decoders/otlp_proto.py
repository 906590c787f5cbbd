"""OTLP in protobuf. Imported only when it is needed, because protobuf is slow to load."""

import base64
from collections.abc import Iterator
from functools import partial
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from analyzers.traces import limits, records
from analyzers.traces.decoders.batch import Batch
from analyzers.traces.decoders.fields import bounded_resource, scope_name
from analyzers.traces.decoders.otlp_json import REMOTE_PARENT, STATUS_ERROR
from analyzers.traces.errors import BadInput
from analyzers.traces.span import Event, Span

_PRINTABLE = bytes(range(32, 256))


def decode(data: bytes, batch: Batch) -> None:
    groups = _parse(TracesData, data).resource_spans  # The same on the wire as ExportTraceServiceRequest.
    batch.each(_items(groups, "scope_spans", "spans"), "span", partial(_add, batch, len(data) > limits.MAX_SPAN_BYTES))


def decode_logs(data: bytes, batch: Batch) -> None:
    groups = _parse(LogsData, data).resource_logs
    batch.each(_items(groups, "scope_logs", "log_records"), "log record", lambda item: batch.add_record(_record(*item)))


def holds_logs(data: bytes) -> bool:
    """A file does not say which it is. Read as log records, spans make no sense or have no times."""
    try:
        groups = _parse(LogsData, data).resource_logs
    except BadInput:
        return False
    raws = (raw for raw, *_ in _items(groups[:1], "scope_logs", "log_records"))
    return any(raw.time_unix_nano or raw.observed_time_unix_nano for raw in raws)


def _parse(kind: type[TracesData | LogsData], data: bytes) -> Any:
    if len(data) > limits.MAX_VALUES_PER_BODY:
        # Every small message has a control character as its length, so this bounds what parsing will allocate.
        small_values = len(data.translate(None, _PRINTABLE))
        limits.require_within(small_values, limits.MAX_VALUES_PER_BODY, "values", len(data))
    try:
        return kind.FromString(data)
    except DecodeError:
        raise BadInput("not valid OTLP protobuf") from None


def _items(groups: Any, scopes: str, items: str) -> Iterator[tuple[Any, dict[str, Any], str]]:
    for group in groups:
        resource = bounded_resource(_attributes(group.resource.attributes))
        for scope in getattr(group, scopes):
            name = scope_name(scope.scope.name)
            for item in getattr(scope, items):
                yield item, resource, name


def _record(raw: Any, resource: dict[str, Any], scope: str) -> Span | None:
    event = Event(
        raw.event_name, (raw.time_unix_nano or raw.observed_time_unix_nano) / 1e9, _attributes(raw.attributes)
    )
    return records.as_span(raw.trace_id.hex(), raw.span_id.hex(), event, _value(raw.body), resource, scope)


def _add(batch: Batch, measure: bool, item: tuple[Any, dict[str, Any], str]) -> None:
    raw, resource, scope = item
    status, events = raw.status, raw.events
    span = Span(
        raw.trace_id.hex(),
        raw.span_id.hex(),
        raw.parent_span_id.hex() if raw.parent_span_id.strip(b"\0") else "",
        raw.name,
        raw.start_time_unix_nano / 1e9 or None,
        raw.end_time_unix_nano / 1e9 or None,
        status.message if status.code == STATUS_ERROR else None,
        _attributes(raw.attributes),
        [Event(e.name, e.time_unix_nano / 1e9 or None, _attributes(e.attributes)) for e in events] if events else [],
        resource,
        raw.dropped_attributes_count,
        bool(raw.flags & REMOTE_PARENT),
        scope,
    )
    batch.add_storable(span, raw.ByteSize() if measure else 0)


def _attributes(pairs: Any) -> dict[str, Any]:
    return {pair.key: (value := pair.value).string_value or value.int_value or _value(value) for pair in pairs}


def _value(value: Any) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    if kind == "bytes_value":
        return base64.b64encode(value.bytes_value).decode()
    return getattr(value, kind) if kind else None
