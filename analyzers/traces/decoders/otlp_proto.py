"""OTLP in protobuf. Imported only when it is needed, because protobuf is slow to load.

The library would copy a whole request as it parses it, so it is given a large one an item at a time.
"""

import base64
from collections.abc import Iterator
from itertools import islice
from typing import Any

from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, ScopeLogs
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans
from opentelemetry.proto.trace.v1.trace_pb2 import Span as RawSpan

from analyzers.traces import limits, records
from analyzers.traces.decoders.batch import SpanBatch, bounded_resource, scope_name
from analyzers.traces.decoders.otlp_json import REMOTE_PARENT, STATUS_ERROR
from analyzers.traces.limits import BadInput
from analyzers.traces.span import Event, Span

_INVALID = "not valid OTLP protobuf"
_LARGE_BYTES = 4 * 2**20
_PRINTABLE = bytes(range(32, 256))
_VARINT, _DELIMITED, _FIXED_BYTES = 0, 2, {1: 8, 5: 4}  # Protobuf's wire types.


def decode(data: bytes | bytearray, batch: SpanBatch, *, logs: bool) -> None:
    def add_span(item: tuple[Any, dict[str, Any], str]) -> None:
        batch.add_storable(_span(*item), item[0].ByteSize() if len(data) > limits.MAX_SPAN_BYTES else 0)

    if logs:
        batch.each(_items(data, logs=True), "log record", lambda item: batch.add_record(_record(*item)))
    else:
        batch.each(_items(data, logs=False), "span", add_span)


def holds_logs(data: bytes | bytearray) -> bool:
    """A file does not say which it is. Read as log records, spans make no sense or have no times."""
    try:
        items = (raw for raw, *_ in islice(_items(data, logs=True), 100))
        return any(raw.time_unix_nano or raw.observed_time_unix_nano for raw in items)
    except BadInput:
        return False


def _items(data: bytes | bytearray, *, logs: bool) -> Iterator[tuple[Any, dict[str, Any], str]]:
    """Each span or log record, with its resource and its scope's name. The two kinds of request nest them alike."""
    if len(data) > limits.MAX_VALUES_PER_BODY:
        # Every small message has a control character as its length, so this bounds what parsing will allocate.
        small_values = len(data.translate(None, _PRINTABLE))
        limits.require_within(small_values, limits.MAX_VALUES_PER_BODY, "values", len(data))
    for group in _fields(memoryview(data), 1):
        resource = bounded_resource(_attributes(_parse(Resource, b"".join(_fields(group, 1))).attributes))
        for scope in _fields(group, 2):
            if len(scope) <= _LARGE_BYTES:
                parsed = _parse(ScopeLogs if logs else ScopeSpans, scope)
                library, items = parsed.scope, parsed.log_records if logs else parsed.spans
            else:
                library = _parse(InstrumentationScope, b"".join(_fields(scope, 1)))
                items = (_parse(LogRecord if logs else RawSpan, message) for message in _fields(scope, 2))
            name = scope_name(library.name)
            for raw in items:
                yield raw, resource, name


def _fields(data: memoryview, field: int) -> Iterator[memoryview]:
    """The messages in one field of a message."""
    end = 0
    while end < len(data):
        tag, start = _varint(data, end)
        if (wire_type := tag & 7) == _DELIMITED:
            length, start = _varint(data, start)
            end = start + length
        else:
            end = _varint(data, start)[1] if wire_type == _VARINT else start + _FIXED_BYTES.get(wire_type, len(data))
        if end > len(data) or not tag >> 3:
            raise BadInput(_INVALID)
        if tag == field << 3 | _DELIMITED:
            yield data[start:end]


def _varint(data: memoryview, position: int) -> tuple[int, int]:
    """The number, and where it ends."""
    number = 0
    for count, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, position + count + 1
    raise BadInput(_INVALID)


def _parse(kind: type[Message], data: bytes | memoryview) -> Any:
    try:
        return kind.FromString(bytes(data))
    except DecodeError:
        raise BadInput(_INVALID) from None


def _record(raw: Any, resource: dict[str, Any], scope: str) -> Span | None:
    time = (raw.time_unix_nano or raw.observed_time_unix_nano) / 1e9
    event = Event(raw.event_name, time, _attributes(raw.attributes))
    return records.as_span(raw.trace_id.hex(), raw.span_id.hex(), event, _value(raw.body), resource, scope)


def _span(raw: Any, resource: dict[str, Any], scope: str) -> Span:
    status, events = raw.status, raw.events
    return Span(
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
