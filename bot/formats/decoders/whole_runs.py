"""Transcripts and lists of steps. Each is kept as one span, and checked now so that its sender hears of a fault."""

import hashlib
import json
from typing import Any

from bot.formats.decoders.batch import Batch
from bot.formats.documents import read_document
from bot.formats.documents.transcript import is_transcript
from bot.formats.errors import TooLarge
from bot.formats.limits import MAX_NESTING
from bot.formats.span import DOCUMENT, Span
from bot.formats.values import is_too_deep


def recognises(record: dict[str, Any]) -> bool:
    return "steps" in record or "spans" in record or is_transcript(record)


def decode(record: dict[str, Any], batch: Batch) -> None:
    if is_too_deep(record):
        raise TooLarge(f"nested more than {MAX_NESTING} levels deep")
    run = read_document(record)
    trace_id = run.trace_id or run.request_id or _id_from_content(record)
    batch.add(Span(trace_id, "run", name=run.agent, start=run.start, end=run.end, attributes={DOCUMENT: record}))


def _id_from_content(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:32]
