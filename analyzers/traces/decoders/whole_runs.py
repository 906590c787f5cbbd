"""Transcripts and lists of steps. Each is kept as one span, and checked now so that its sender hears of a fault."""

import hashlib
import json
from typing import Any

from analyzers.traces.decoders.batch import Batch, made_storable, require_shallow
from analyzers.traces.documents import check_document
from analyzers.traces.documents.transcript import is_transcript
from analyzers.traces.span import DOCUMENT, DOCUMENT_SPAN, Span


def recognises(record: dict[str, Any]) -> bool:
    return "steps" in record or "spans" in record or is_transcript(record)


def decode(record: dict[str, Any], batch: Batch) -> None:
    require_shallow(record)
    record, size = made_storable(record)
    run = check_document(record)
    trace_id = run.trace_id or run.request_id or _id_from_content(record)
    span = Span(trace_id, DOCUMENT_SPAN, name=run.agent, start=run.start, end=run.end, attributes={DOCUMENT: record})
    batch.add_storable(span, size)


def _id_from_content(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:32]
