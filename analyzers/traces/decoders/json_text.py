"""The documents in JSON text: one, one a line, or several pretty-printed after each other."""

import json
import re
from collections.abc import Iterator
from typing import Any

from analyzers.traces import limits
from analyzers.traces.limits import BadInput
from analyzers.traces.values import count_json_values

_CONTENT = re.compile(r"\S")
_NEXT_RECORD = re.compile(r"\n(?=[{\[])")
_LONGEST_INTEGER = 20  # Digits. A longer one fits no 64 bits, and is kept as text.
_DECODER = json.JSONDecoder(parse_int=lambda text: int(text) if len(text) <= _LONGEST_INTEGER else text)


def documents_in(data: bytes | bytearray) -> Iterator[tuple[str, Any]]:
    """Each document with its position, such as `line 3`. A BadInput stands for one that cannot be parsed."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    limits.require_within(count_json_values(text), limits.MAX_VALUES_PER_BODY, "values", len(data))
    content = _CONTENT.search(text)
    if content is None:
        raise BadInput("there is nothing in it")
    try:
        document, end = _DECODER.raw_decode(text, content.start())
        if not _CONTENT.search(text, end):
            yield "", document
            return
    except (ValueError, RecursionError) as error:
        if not _is_lines(text, content.start()):
            yield "", _fault(error, 0)
            return
    line = 1
    for record in _NEXT_RECORD.split(text):
        yield from _documents_of(record, line)
        line += record.count("\n") + 1


def _is_lines(text: str, start: int) -> bool:
    """A broken list with one run a line is still one document, of which a part must not pass for the whole."""
    return not text.startswith("[", start) and _NEXT_RECORD.search(text, start) is not None


def _documents_of(record: str, first_line: int) -> Iterator[tuple[str, Any]]:
    position = counted = 0
    line = first_line
    while content := _CONTENT.search(record, position):
        line += record.count("\n", counted, content.start())
        counted = content.start()
        try:
            document, position = _DECODER.raw_decode(record, counted)
        except (ValueError, RecursionError) as error:
            yield f"line {line}", _fault(error, first_line - 1)
            return
        yield f"line {line}", document


def _fault(error: Exception, lines_before: int) -> BadInput:
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").lower()
        return BadInput(f"not valid JSON ({cause} at line {lines_before + error.lineno}, column {error.colno})")
    return limits.too_deep()
