"""LangSmith's runs: the SDK's batches, replies of the v1 and v2 API, and the rule webhook."""

from typing import Any

from analyzers.traces.decoders.batch import SpanBatch, an_object, list_at, span_id, time_at
from analyzers.traces.dialects.langsmith import PREFIX
from analyzers.traces.span import Event, Span
from analyzers.traces.values import as_dict, as_list, as_name, as_text, as_time

_OWN_FIELDS = {"id", "trace_id", "name", "start_time", "end_time", "error", "events", "child_runs"}


def recognises(record: dict[str, Any]) -> bool:
    return "run_type" in record or "dotted_order" in record or "post" in record or "patch" in record


def decode(record: dict[str, Any], batch: SpanBatch) -> None:
    if "id" not in record and ("post" in record or "patch" in record):
        for part in ("post", "patch"):
            batch.each(list_at(record, part), part, lambda run: batch.add(_span(an_object(run), None)))
        return
    pending: list[tuple[Any, Span | None]] = [(record, None)]
    while pending:
        run, parent = pending.pop()
        span = _span(an_object(run), parent)
        batch.add(span)
        pending += [(child, span) for child in reversed(list_at(run, "child_runs"))]


def _span(run: dict[str, Any], parent: Span | None) -> Span:
    # `dotted_order` spells the path from the root, as <time>Z<id> for each run.
    path = [part.partition("Z")[2] for part in as_name(run.get("dotted_order")).split(".")]
    ancestors = as_list(run.get("parent_run_ids")) or path[:-1]
    parent_id = run.get("parent_run_id") or (ancestors[-1] if ancestors else parent.span_id if parent else "")
    trace_id = run.get("trace_id") or (ancestors[0] if ancestors else parent.trace_id if parent else None)
    failed = as_name(run.get("status")).lower() == "error"
    return Span(
        trace_id=as_name(trace_id or parent_id or run.get("id")),
        span_id=span_id(run.get("id")),
        parent_id=span_id(parent_id),
        name=as_name(run.get("name")),
        start=time_at(run, "start_time"),
        end=time_at(run, "end_time"),
        error=as_text(run.get("error") or ("" if failed else None)),
        # A patch repeats some fields as empty, which must not hide what the post said.
        attributes={PREFIX + key: value for key, value in run.items() if key not in _OWN_FIELDS and value},
        events=[
            Event(as_name(e.get("name")), as_time(e.get("time"))) for e in map(as_dict, as_list(run.get("events")))
        ],
    )
