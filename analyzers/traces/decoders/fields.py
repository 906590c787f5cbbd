"""Fields that a decoder cannot do without, so that a wrong one is an error."""

from typing import Any

from analyzers.traces.limits import MAX_RESOURCE_BYTES, MAX_SCOPE_LENGTH, BadInput
from analyzers.traces.values import as_name, as_time, is_too_deep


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
    """A resource is sent once but stored with every span. What does not fit is left out, names last."""
    kept, room = {}, MAX_RESOURCE_BYTES
    for key in sorted(resource, key=lambda key: not key.startswith(("service.", "deployment."))):
        value = resource[key]
        size = len(key) + 16 + len(value if isinstance(value, str) else "" if is_too_deep(value) else repr(value))
        if size <= room:
            kept[key] = value
            room -= size
    return kept
