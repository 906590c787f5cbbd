"""The unit that is received and stored: one span, whole, in its sender's own vocabulary."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace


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


def normal_id(trace_id: str) -> str:
    """The spelling under which an id is looked up."""
    return trace_id.strip().lower().replace("-", "")


def merge(old: Span, new: Span) -> Span:
    """One span from two sendings of it, in either order: a resend, or a start and its later update."""
    if new.end is None and old.end is not None:
        old, new = new, old
    return replace(
        new,
        parent_id=new.parent_id or old.parent_id,
        name=new.name or old.name,
        start=old.start if new.start is None else new.start,
        error=old.error if new.error is None else new.error,
        attributes=old.attributes | new.attributes,
        events=new.events or old.events,
        resource=old.resource | new.resource,
    )
