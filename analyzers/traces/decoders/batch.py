"""What decoders share: the spans of one body, a problem for each bad part, and fields that must be right."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from analyzers.traces import limits
from analyzers.traces.limits import MAX_RESOURCE_BYTES, MAX_SCOPE_LENGTH, BadInput, TooLarge
from analyzers.traces.span import Span
from analyzers.traces.values import as_name, as_time, is_too_deep, storable

T = TypeVar("T")

_LABELS = ("service.", "deployment.", "session.", "user.", "enduser.", "gen_ai.", "langfuse.", "agentrun.")
_MOST_PROBLEMS = 1000  # With this many more bad parts than good ones, it is the wrong file altogether.


class Decoded(Struct):
    spans: list[Span] = []
    problems: list[str] = []  # One for each run or span that was left out, by its position.
    other_logs: int = 0  # Log records that tell nothing of a run, and were dropped.
    cut_traces: list[str] = []  # Those that lost a span for its size.


class SpanBatch:
    def __init__(self, body_bytes: int = 0) -> None:
        self.decoded = Decoded()
        self.first_error: BadInput | None = None
        self._body_bytes = body_bytes
        self._position: list[str] = []
        self._refused = False

    def each(self, items: Iterable[Any], label: str, read: Callable[[Any], None]) -> None:
        """Reads every item. One that raises BadInput becomes a problem, such as `run 3: ...`."""
        for number, item in enumerate(items, 1):
            self.part(f"{label} {number}", item, read)

    def part(self, position: str, item: Any, read: Callable[[Any], None]) -> None:
        self._position.append(position)
        try:
            read(item)
        except BadInput as error:
            if self._refused:
                raise
            self.report(error)
        finally:
            self._position.pop()

    def report(self, error: BadInput) -> None:
        problem = ": ".join(filter(None, [", ".join(filter(None, self._position)), str(error)]))
        self.first_error = self.first_error or type(error)(problem)
        self.decoded.problems.append(problem)
        if len(self.decoded.problems) > _MOST_PROBLEMS + len(self.decoded.spans):
            self._refused = True
            raise BadInput(f"over {_MOST_PROBLEMS:,} parts cannot be read; the first is {self.first_error}")

    def add(self, span: Span) -> None:
        """For a span from JSON, which can hold what the store cannot."""
        require_shallow([span.attributes, span.resource, *(event.attributes for event in span.events)])
        self.add_storable(*made_storable(span))

    def add_record(self, span: Span | None) -> None:
        if span is None:
            self.decoded.other_logs += 1
        else:
            self.add(span)

    def add_storable(self, span: Span, size: int) -> None:
        if not span.trace_id.strip("- \t\r\n"):
            raise BadInput("the trace id is missing")
        if not span.span_id:
            raise BadInput("the span id is missing")
        if max(len(span.trace_id), len(span.span_id), len(span.parent_id)) > limits.MAX_ID_LENGTH:
            raise TooLarge(f"an id is longer than {limits.MAX_ID_LENGTH} characters")
        if size > limits.MAX_SPAN_BYTES:
            self.decoded.cut_traces.append(span.trace_id)
            raise TooLarge(f"larger than {limits.MAX_SPAN_BYTES // 2**20} MiB")
        spans = self.decoded.spans
        spans.append(span)
        if len(spans) > limits.MAX_SPANS_PER_BODY:
            self._refused = True
            limits.require_within(len(spans), limits.MAX_SPANS_PER_BODY, "spans", self._body_bytes)
            self._refused = False


def require_shallow(value: object) -> None:
    if is_too_deep(value):
        raise limits.too_deep()


def made_storable(value: T) -> tuple[T, int]:
    """The value, mended if it has to be, and its size in bytes."""
    try:
        return value, len(msgspec.msgpack.encode(value))
    except (UnicodeError, OverflowError):
        value = storable(value)
        return value, len(msgspec.msgpack.encode(value))


def an_object(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadInput("expected a JSON object")
    return value


def list_at(record: dict[str, Any], *keys: str) -> list[Any]:
    for key in keys:
        if (value := record.get(key)) is not None:
            if not isinstance(value, list):
                raise BadInput(f"`{key}` must be a list")
            return value
    return []


def time_at(record: dict[str, Any], *keys: str) -> float | None:
    for key in keys:
        if (value := record.get(key)) not in (None, ""):
            if (time := as_time(value)) is None:
                raise BadInput(f"`{key}` must be an ISO 8601 time or an epoch number")
            return time
    return None


def span_id(value: object) -> str:
    """Parents are matched by id, and exports differ in case."""
    return as_name(value).lower()


def scope_name(value: object) -> str:
    """Like a resource, it is sent once but stored with every span."""
    return as_name(value)[:MAX_SCOPE_LENGTH]


def bounded_resource(resource: dict[str, Any]) -> dict[str, Any]:
    """A resource is sent once but stored with every span. What does not fit is left out, the run's labels last."""
    kept, room = {}, MAX_RESOURCE_BYTES
    for key in sorted(resource, key=lambda key: not key.startswith(_LABELS)):
        value = resource[key]
        size = len(key) + 16 + len(value if isinstance(value, str) else "" if is_too_deep(value) else repr(value))
        if size <= room:
            kept[key] = value
            room -= size
    return kept
