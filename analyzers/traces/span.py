"""The unit that is received and stored: one span, whole, in its sender's own vocabulary."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from analyzers.traces.values import as_dict, as_list

# A transcript or a list of steps is one span, which holds the whole document under this attribute.
DOCUMENT = "agentrun.document"
DOCUMENT_SPAN = "run"

_MOST_KEPT = 1000  # Attributes that an update need not repeat. Without a bound, resends could grow a span forever.


class Event(Struct, array_like=True, gc=False):
    name: str
    time: float | None = None
    attributes: dict[str, Any] = {}


class Span(Struct, array_like=True, gc=False):
    """Stored as a MessagePack array, so a new field goes last and has a default."""

    trace_id: str  # As it was sent.
    span_id: str
    parent_id: str = ""
    name: str = ""
    start: float | None = None  # Seconds since the epoch.
    end: float | None = None
    error: str | None = None  # The status message, perhaps "", of a span marked as failed.
    attributes: dict[str, Any] = {}
    events: list[Event] = []
    resource: dict[str, Any] = {}
    dropped_attributes: int = 0
    local_root: bool = False  # Its parent lives in another service, and may never be sent to us.
    scope: str = ""  # The library that made it.

    @property
    def is_root(self) -> bool:
        return not self.parent_id or self.local_root


def normal_id(trace_id: str) -> str:
    """The spelling under which an id is looked up."""
    return trace_id.strip().lower().replace("-", "")


def merge(old: Span, new: Span) -> Span:
    """One span from two sendings of it, in either order: a resend, or a start and its later update."""
    if DOCUMENT in new.attributes:
        return old if _continues(old.attributes.get(DOCUMENT), new.attributes[DOCUMENT]) else new
    if new.end is None and old.end is not None:
        old, new = new, old
    return replace(
        new,
        parent_id=new.parent_id or old.parent_id,
        name=new.name or old.name,
        start=old.start if new.start is None else new.start,
        error=old.error if new.error is None else new.error,
        attributes=_union(old.attributes, new.attributes),
        events=new.events or old.events,
        resource=_union(old.resource, new.resource),
        local_root=old.local_root or new.local_root,
    )


def _union(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return old if len(old) > len(new) + _MOST_KEPT else old | new


def _continues(document: object, shorter: object) -> bool:
    """Whether `shorter` is only an earlier state of the document, which has arrived late."""
    for key in ("messages", "steps"):
        items, fewer = as_list(as_dict(document).get(key)), as_list(as_dict(shorter).get(key))
        settled = max(len(fewer) - 1, 0)  # The last one may have been unfinished.
        if len(fewer) < len(items) and items[:settled] == fewer[:settled]:
            return True
    return False


def by_trace(spans: Iterable[Span]) -> dict[str, dict[str, Span]]:
    """By the trace's normal id and then the span's id, in order of first appearance, with resends merged."""
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        trace = traces[normal_id(span.trace_id)]
        trace[span.span_id] = merge(trace[span.span_id], span) if span.span_id in trace else span
    return traces
