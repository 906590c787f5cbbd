"""Bytes to spans. A decoder is a module with `recognises(record)` and `decode(record, batch)`."""

import json
import re
from functools import partial
from typing import Any

from analyzers.traces.decoders import claude_code, codex, langfuse, langsmith, litellm, otlp_json, phoenix, whole_runs
from analyzers.traces.decoders.batch import Decoded, SpanBatch, an_object
from analyzers.traces.decoders.json_text import documents_in
from analyzers.traces.limits import BadInput, unknown_format

DECODERS = (otlp_json, langsmith, langfuse, phoenix, litellm, whole_runs)
# Files in which one run takes many lines. Each has `recognises(line)` and `transcripts(lines)`.
SESSION_FILES = (claude_code, codex)

_PAGE_KEYS = ("data", "items", "runs", "traces")  # Under which an API's reply or a webhook lists its records.
_CONTROL = re.compile(rb"[\x10\x12]")  # The length of a trace id, and the tag of a span.
_LENGTH_BYTES = 4  # Before each protobuf record in the Collector's files.


def decode(data: bytes | bytearray) -> Decoded:
    """Any accepted file or body. Raises BadInput if none of it can be read."""
    protobuf = _without_length_prefixes(data) or data
    # A line feed starts every OTLP request, but may start JSON too, which has no other control characters.
    if protobuf.startswith(b"\n") and _CONTROL.search(protobuf) and json.detect_encoding(protobuf) == "utf-8":
        from analyzers.traces.decoders import otlp_proto

        decoded = decode_otlp(protobuf, is_json=False, logs=otlp_proto.holds_logs(protobuf))
        if not decoded.spans and not decoded.other_logs:
            raise BadInput(decoded.problems[0] if decoded.problems else "no spans")
        return decoded
    return _decode_json(data)


def decode_otlp(data: bytes | bytearray, *, is_json: bool, logs: bool = False) -> Decoded:
    """An OTLP request. Bad spans are problems even if no other is left, as OTLP's partial success allows."""
    batch = SpanBatch(len(data))
    if not is_json:
        from analyzers.traces.decoders import otlp_proto

        otlp_proto.decode(data, batch, logs=logs)
    elif data.strip():
        for position, document in documents_in(data):
            if isinstance(document, BadInput):
                raise type(document)(f"{position}: {document}" if position else str(document))
            if an_object(document) and not otlp_json.recognises(document):
                raise BadInput(f"`resource{'Logs' if logs else 'Spans'}` is missing; other formats go to /v1/runs")
            otlp_json.decode(document, batch)
    return batch.decoded


def decode_document(document: object) -> Decoded:
    """JSON that is already parsed, such as a page of a platform's API."""
    batch = SpanBatch()
    _read(batch, document)
    return _unless_nothing_was_read(batch)


def _decode_json(data: bytes | bytearray) -> Decoded:
    batch = SpanBatch(len(data))
    lines = []
    for position, document in documents_in(data):
        if _is_line(document):
            lines.append((position, document))
        else:
            batch.part(position, document, partial(_read, batch))
    if not _read_as_one_run(batch, [line for _, line in lines]):
        for position, line in lines:
            batch.part(position, line, partial(_read, batch))
    return _unless_nothing_was_read(batch)


def _is_line(value: object) -> bool:
    """Whether it may be one line of a run, being nothing by itself."""
    if not isinstance(value, dict) or not ("role" in value or "type" in value):
        return False
    return not any(decoder.recognises(value) for decoder in DECODERS)


def _read_as_one_run(batch: SpanBatch, lines: list[Any]) -> bool:
    """False if they are neither a session's lines nor messages."""
    objects = [line for line in lines if isinstance(line, dict)]
    for session_file in SESSION_FILES:
        if any(map(session_file.recognises, objects)):
            transcripts = session_file.transcripts(objects)
            break
    else:
        transcripts = [{"messages": lines}] if any(map(_is_message, objects)) else []
    for transcript in transcripts:
        batch.part("", transcript, partial(whole_runs.decode, batch=batch))
    return bool(transcripts)


def _read(batch: SpanBatch, document: Any) -> None:
    if isinstance(document, BadInput):
        raise document
    if not isinstance(document, list):
        _read_record(batch, document, may_be_page=True)
    elif not (document and _is_line(document[0]) and _read_as_one_run(batch, document)):
        batch.each(document, "run", partial(_read_record, batch, may_be_page=True))


def _read_record(batch: SpanBatch, value: object, may_be_page: bool = False) -> None:
    record = an_object(value)
    for decoder in DECODERS:
        if decoder.recognises(record):
            decoder.decode(record, batch)
            return
    for key in _PAGE_KEYS:
        if may_be_page and isinstance(record.get(key), list):
            batch.each(record[key], f"`{key}` item", partial(_read_record, batch))
            return
    raise unknown_format()


def _is_message(line: dict[str, Any]) -> bool:
    return "role" in line or line.get("type") in ("function_call", "function_call_output", "TextMessage")


def _unless_nothing_was_read(batch: SpanBatch) -> Decoded:
    if batch.first_error and not batch.decoded.spans:
        others = len(batch.decoded.problems) - 1
        raise type(batch.first_error)(f"{batch.first_error} (and {others:,} more)") if others else batch.first_error
    return batch.decoded


def _without_length_prefixes(data: bytes | bytearray) -> bytearray | None:
    """The Collector's records, merged: protobuf messages that follow each other read as one."""
    merged, position = bytearray(), 0
    while position < len(data):
        start = position + _LENGTH_BYTES
        position = start + int.from_bytes(data[position:start])
        if position > len(data) or data[start : start + 1] != b"\n":
            return None
        merged += data[start:position]
    return merged
