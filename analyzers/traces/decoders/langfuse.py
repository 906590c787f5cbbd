"""Langfuse's API replies and downloads: observations, alone or under their trace."""

from typing import Any

from analyzers.traces.decoders.batch import (
    SpanBatch,
    an_object,
    bounded_resource,
    list_at,
    scope_name,
    span_id,
    time_at,
)
from analyzers.traces.dialects.langfuse import PREFIX
from analyzers.traces.limits import BadInput
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_name, first, parsed

_TRACE_FIELDS = ("id", "name", "sessionId", "userId", "release", "projectId")
_METADATA_CUT = 200  # Unless asked not to, the v2 API cuts each value to this length.


def recognises(record: dict[str, Any]) -> bool:
    return "observations" in record or ("traceId" in record and "startTime" in record and "id" in record)


def decode(record: dict[str, Any], batch: SpanBatch) -> None:
    if "observations" not in record:
        batch.add(_span(record, {}))
        return
    trace = as_dict(record.get("trace")) or record
    observations = list_at(record, "observations")
    if observations and isinstance(observations[0], str):
        raise BadInput("`observations` holds only ids; fetch or download the trace itself")
    # The trace's own input and output describe its root, if there is just one.
    roots = sum(not as_dict(observation).get("parentObservationId") for observation in observations)
    shared = {key: as_name(trace.get(key))[:_METADATA_CUT] for key in _TRACE_FIELDS}
    whole = shared | {key: trace.get(key) for key in ("input", "output") if roots == 1}
    batch.each(observations, "observation", lambda observation: batch.add(_span(an_object(observation), whole)))


def _span(observation: dict[str, Any], trace: dict[str, Any]) -> Span:
    get = observation.get
    metadata = dict(as_dict(parsed(get("metadata"))))
    parent = span_id(get("parentObservationId"))
    kind = as_name(get("type")).lower() or "span"
    own = {
        PREFIX + "type": kind,
        PREFIX + "input": get("input"),
        PREFIX + "output": get("output"),
        PREFIX + "level": get("level"),
        PREFIX + "status_message": get("statusMessage"),
        PREFIX + "model.name": first(observation, "model", "providedModelName"),
        PREFIX + "usage_details": get("usageDetails") or get("usage"),
        PREFIX + "cost_details": get("costDetails")
        or {"total": get("totalCost") or get("calculatedTotalCost") or None},
        PREFIX + "completion_start_time": get("completionStartTime"),
        PREFIX + "metadata": metadata,
        "langfuse.environment": get("environment"),
        "langfuse.project.id": get("projectId") or trace.get("projectId"),
        "langfuse.trace.name": get("traceName") or trace.get("name"),
        "langfuse.trace.input": None if parent else trace.get("input"),
        "langfuse.trace.output": None if parent else trace.get("output"),
        "session.id": get("sessionId") or trace.get("sessionId"),
        "user.id": get("userId") or trace.get("userId"),
        "langfuse.release": get("release") or trace.get("release"),
    }
    start = time_at(observation, "startTime")
    return Span(
        trace_id=as_name(get("traceId") or trace.get("id")),
        span_id=span_id(get("id")),
        parent_id=parent,
        name=as_name(get("name")),
        start=start,
        end=start if kind == "event" else time_at(observation, "endTime"),
        error=as_name(get("statusMessage")) if get("level") == "ERROR" else None,
        attributes=_take(metadata, "attributes")
        | {key: value for key, value in own.items() if value not in (None, "")},
        resource=bounded_resource(_take(metadata, "resourceAttributes")),
        local_root=get("isRootObservation") is True,
        scope=scope_name(_take(metadata, "scope").get("name")),
    )


def _take(metadata: dict[str, Any], name: str) -> dict[str, Any]:
    """Langfuse keeps the attributes of an OpenTelemetry span in its metadata, nested or under dotted keys."""
    taken = dict(as_dict(parsed(metadata.pop(name, None))))
    for key in [key for key in metadata if key.startswith(name + ".")]:
        value = metadata.pop(key)
        if not (isinstance(value, str) and len(value) == _METADATA_CUT):
            taken[key.removeprefix(name + ".")] = value
    return taken
