"""Transcripts and lists of steps. Each is kept as one span, and checked now so that its sender hears of a fault."""

import hashlib
import json
from typing import Any

from analyzers.traces.decoders.batch import SpanBatch, made_storable, require_shallow
from analyzers.traces.dialects import named_steps
from analyzers.traces.documents import check_document
from analyzers.traces.documents.transcript import is_transcript
from analyzers.traces.span import DOCUMENT, DOCUMENT_SPAN, Span
from analyzers.traces.values import as_dict, as_list, as_name, first

_PLATFORM_NAMES = {*named_steps.KINDS, "synthesis.forced", "answer.cached"}
_TREE_KEYS = {"span_id", "spanId", "spanID", "parent_span_id", "parentSpanId", "parent_id", "parentId", "parent"}


def recognises(record: dict[str, Any]) -> bool:
    return is_transcript(record) or (("steps" in record or "spans" in record) and not _is_a_vendors(record))


def _is_a_vendors(record: dict[str, Any]) -> bool:
    """Tracing products also export `spans` and `steps`, and reading theirs as ours would get half of each."""
    steps = [as_dict(step) for step in as_list(first(record, "steps", "spans"))]
    if any(as_name(step.get("name")) in _PLATFORM_NAMES for step in steps):
        return False
    is_tree = "steps" not in record and any(not _TREE_KEYS.isdisjoint(step) for step in steps)
    return is_tree or (any(steps) and "schema_version" in record)


def decode(record: dict[str, Any], batch: SpanBatch) -> None:
    require_shallow(record)
    record, size = made_storable(record)
    run = check_document(record)
    trace_id = run.trace_id or run.request_id or _id_from_content(record)
    span = Span(trace_id, DOCUMENT_SPAN, name=run.agent, start=run.start, end=run.end, attributes={DOCUMENT: record})
    batch.add_storable(span, size)


def _id_from_content(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:32]
