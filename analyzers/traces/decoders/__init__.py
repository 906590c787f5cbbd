"""Bytes to spans. A decoder is a module with `recognises(record)` and `decode(record, batch)`."""

import json
import re
from functools import partial
from typing import Any

from analyzers.traces.decoders import langfuse, langsmith, otlp_json, phoenix, whole_runs
from analyzers.traces.decoders.batch import Batch, Decoded
from analyzers.traces.decoders.fields import an_object
from analyzers.traces.decoders.json_text import documents_in
from analyzers.traces.errors import BadInput

DECODERS = (
    otlp_json,
    langsmith,
    langfuse,
    phoenix,
    whole_runs,
)

_PAGE_KEYS = ("data", "items", "runs", "traces")  # Under which an API's reply or a webhook lists its records.
_CONTROL = re.compile(rb"[\x10\x12]")  # The length of a trace id, and the tag of a span.
_LENGTH_BYTES = 4  # Before each protobuf record in the Collector's files.


def decode(data: bytes) -> Decoded:
    """Any accepted file or body. Raises BadInput if none of it can be read."""
    protobuf = _without_length_prefixes(data) or data
    # A line feed starts every OTLP request, but may start JSON too, which has no other control characters.
    if protobuf.startswith(b"\n") and _CONTROL.search(protobuf) and json.detect_encoding(protobuf) == "utf-8":
        decoded = decode_otlp(protobuf, is_json=False)
        if not decoded.spans:
            raise BadInput(decoded.problems[0] if decoded.problems else "no spans")
        return decoded
    return _decode_json(data)


def decode_otlp(data: bytes, *, is_json: bool) -> Decoded:
    """An OTLP/HTTP request. Bad spans are problems even if no other is left, as OTLP's partial success allows."""
    batch = Batch(len(data))
    if not is_json:
        from analyzers.traces.decoders import otlp_proto

        otlp_proto.decode(data, batch)
    elif data.strip():
        for position, document in documents_in(data):
            if isinstance(document, BadInput):
                raise type(document)(f"{position}: {document}" if position else str(document))
            if an_object(document) and not otlp_json.recognises(document):
                raise BadInput("`resourceSpans` is missing; other formats go to /v1/runs")
            otlp_json.decode(document, batch)
    return batch.decoded


def decode_document(document: object) -> Decoded:
    """JSON that is already parsed, such as a page of a platform's API."""
    batch = Batch()
    _read(batch, document)
    return _unless_nothing_was_read(batch)


def _decode_json(data: bytes) -> Decoded:
    batch = Batch(len(data))
    messages = []
    for position, document in documents_in(data):
        if _is_message(document):
            messages.append(document)
        else:
            batch.part(position, document, partial(_read, batch))
    if messages:
        batch.part("", messages, partial(_read, batch))
    return _unless_nothing_was_read(batch)


def _read(batch: Batch, document: Any) -> None:
    if isinstance(document, BadInput):
        raise document
    if not isinstance(document, list):
        _read_record(batch, document, may_be_page=True)
    elif document and _is_message(document[0]):
        whole_runs.decode({"messages": document}, batch)
    else:
        batch.each(document, "run", partial(_read_record, batch, may_be_page=True))


def _read_record(batch: Batch, value: object, may_be_page: bool = False) -> None:
    record = an_object(value)
    for decoder in DECODERS:
        if decoder.recognises(record):
            decoder.decode(record, batch)
            return
    for key in _PAGE_KEYS:
        if may_be_page and isinstance(record.get(key), list):
            batch.each(record[key], f"`{key}` item", partial(_read_record, batch))
            return
    raise BadInput("no known format: expected `messages`, `steps`, OTLP, or a Langfuse, LangSmith or Phoenix export")


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or any(decoder.recognises(value) for decoder in DECODERS):
        return False
    return "role" in value or value.get("type") in ("function_call", "function_call_output", "reasoning")


def _unless_nothing_was_read(batch: Batch) -> Decoded:
    if batch.first_error and not batch.decoded.spans:
        others = len(batch.decoded.problems) - 1
        raise type(batch.first_error)(f"{batch.first_error} (and {others:,} more)") if others else batch.first_error
    return batch.decoded


def _without_length_prefixes(data: bytes) -> bytes | None:
    """The Collector's records, merged: protobuf messages that follow each other read as one."""
    merged, position = bytearray(), 0
    while position < len(data):
        start = position + _LENGTH_BYTES
        position = start + int.from_bytes(data[position:start])
        if position > len(data) or data[start : start + 1] != b"\n":
            return None
        merged += data[start:position]
    return bytes(merged)
