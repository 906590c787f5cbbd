"""Log records, in which some instrumentations send the content of a span.

A record is kept as a span of its own, so that it is stripped, stored and resent like one, and may arrive before or
after the span that it belongs to. It becomes an event of that span when the run is read.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from analyzers.traces.dialects import claude_code, genai
from analyzers.traces.span import Event, Span, normal_id
from analyzers.traces.values import as_name, storable

_PREFIX = "log:"  # Of a record's span id.
_WANTED = frozenset((*genai.EVENTS, *claude_code.EVENTS))


def as_span(trace_id: str, span_id: str, event: Event, body: Any, resource: dict[str, Any], scope: str) -> Span | None:
    """None for a record that tells nothing of a run, or does not say of which."""
    name = event.name or as_name(event.attributes.get("event.name"))
    name = body if isinstance(body, str) and body in _WANTED else name
    if name not in _WANTED or not trace_id.strip("0") or not span_id.strip("0"):
        return None
    event = Event(name, event.time, event.attributes if body is None else {**event.attributes, genai.BODY: body})
    own_id = hashlib.blake2b(msgspec.msgpack.encode([span_id, storable(event)]), digest_size=12).hexdigest()
    return Span(trace_id, _PREFIX + own_id, span_id, name, events=[event], resource=resource, scope=scope)


def is_record(span: Span) -> bool:
    return span.span_id.startswith(_PREFIX)


def with_records(received: Iterable[Span]) -> tuple[list[Span], int]:
    """The real spans, each with its records as events, and the number of records whose span has not come."""
    spans: list[Span] = []
    records: list[Span] = []
    for span in received:
        (records if is_record(span) else spans).append(span)
    if not records:
        return spans, 0
    addressee = claude_code.addressee(spans)
    events: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for record in records:
        for event in record.events:
            span_id = addressee(event) if event.name in claude_code.EVENTS else record.parent_id
            events[normal_id(record.trace_id), span_id].append(event)
    for index, span in enumerate(spans):
        if more := events.pop((normal_id(span.trace_id), span.span_id), None):
            spans[index] = replace(span, events=span.events + sorted(more, key=lambda event: event.time or 0.0))
    return spans, sum(map(len, events.values()))
