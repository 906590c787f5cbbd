"""Reads a tool's result for failure or emptiness, since a span's status misleads both ways."""

import re
from typing import Any

from analyzers.facts.errors import HEAD, CallFailure, ends_in_traceback, read_error
from analyzers.facts.once import once
from analyzers.facts.shapes import BRIEF, decode, fields_of, unwrap
from analyzers.lexicon import results as said
from analyzers.lexicon.results import ENVELOPE_KEYS, ERROR_KEYS, EXIT_KEYS, MESSAGE_KEYS, OUTPUT_KEYS, STATUS_KEYS
from analyzers.traces.values import as_dict, as_list

_SENTENCE = 200  # Characters. A refusal is a sentence or two.
_CUT_OFF_ERROR = re.compile(r"""\{\s*["']error["']:\s*(?:["']\w|\{\s*["'])""")
_HTTP_ERROR = re.compile("[45][0-9][0-9]")


class ToolResult:
    """What a tool returned. Calls that got the same text share one."""

    def __init__(self, raw: str) -> None:
        self.text, self.is_flagged = unwrap(raw)  # Whether an envelope marked it as an error.

    @once
    def data(self) -> dict[str, Any] | list[Any] | None:
        return decode(self.text)

    @once
    def failure(self) -> CallFailure | None:
        return self.read_failure(is_search=False) if self.text else None

    def read_failure(self, is_search: bool) -> CallFailure | None:
        text = self.text
        found: CallFailure | str | None = text
        if text.startswith(("{", "[{", "[\n")):
            # An object that failed says so at one end, and the others need no decoding.
            ends = (text if len(text) <= BRIEF else text[:_SENTENCE] + text[-_SENTENCE // 2 :]).lower()
            if not (self.is_flagged or said.MAY_HAVE_FAILED.search(ends)):
                return None
            if self.data is None:
                found = read_error(text) if _CUT_OFF_ERROR.match(text) else None
            else:
                found = _reported(self.data)
        if isinstance(found, str):
            found = read_error(found) if _reads_as_error(found, is_search) else None
        return found or (read_error(message_in(self.data) or text) if self.is_flagged else None)

    @once
    def is_empty(self) -> bool:
        """Whether it says that there is nothing."""
        opening = self.text[:_SENTENCE]
        if opening.partition("\n")[0] in ("", "[]"):
            return True
        data = self.data if len(opening) < _SENTENCE else None
        return bool(said.FOUND_NOTHING.match(opening.lower())) if data is None else _holds_nothing(data)


def _reads_as_error(text: str, is_search: bool) -> bool:
    head = text[:HEAD].lower()
    if said.OPENS_AS_ERROR.match(head) or ends_in_traceback(text):
        return not said.LOG_LINE.search(head)
    if len(text) > _SENTENCE:
        may_relay = "error:" in head or "\nfatal" in head or "failure:" in head
        return may_relay and bool(said.RELAYS_AN_ERROR.search(head, 0, _SENTENCE))
    line = head.partition("\n")[0]
    refusals = (said.REFUSES,) if is_search else (said.REFUSES, said.MAY_REFUSE)
    if " " not in line or not (said.RELAYS_AN_ERROR.search(head) or any(one.search(line) for one in refusals)):
        return line.rstrip(".") in ("unauthorized", "forbidden")
    innocent = said.SUCCEEDS, said.TITLED_RECORD, said.LOG_LINE, said.FOUND_NOTHING
    return not any(reading.search(line) for reading in innocent)


def _reported(data: Any) -> CallFailure | str | None:
    """The failure that an object reports or, if it is a mere wrapper, the message inside it."""
    if isinstance(data, list):  # Only if every item failed, and none is a line of a log.
        items = (_reported(item) if "timestamp" not in as_dict(item) else None for item in data)
        first = next(items, None)
        have_all_failed = isinstance(first, CallFailure) and all(isinstance(item, CallFailure) for item in items)
        return first if have_all_failed else None
    fields = fields_of(as_dict(data))
    if "stdout" in fields and type(fields.get("code")) is int:
        fields["exitcode"] = fields.pop("code")
    if "output" in fields:  # A shell may give its exit code among other figures.
        fields |= fields_of(as_dict(fields.pop("metadata", None)))
    if len(fields) == 1 and isinstance(inner := fields.get("result", fields.get("results")), dict | list):
        return _reported(inner)
    if fields.get("resourcetype") == "OperationOutcome":  # How FHIR, the standard for health records, says it.
        issue = as_dict(next(iter(as_list(fields.get("issue"))), None))
        return read_error(message_in(issue)) if issue.get("severity") in ("error", "fatal") else None
    flag = fields.get("ok", fields.get("success"))
    if flag is True or fields.get("status") in (200, "ok", "success"):
        return None
    others = sum(1 for key, item in fields.items() if item and key not in ENVELOPE_KEYS)
    if flag is False or fields.get("iserror") is True or _says_it_failed(fields, others):
        return read_error(message_in(fields), _status(fields) or _status(fields_of(as_dict(fields.get("error")))))
    is_wrapper = not others and fields.keys().isdisjoint(("title", "url", "path", "timestamp", "data", *EXIT_KEYS))
    return message_in(fields) if is_wrapper else None


def _says_it_failed(fields: dict[str, Any], others: int) -> bool:
    """`others` counts the fields that no envelope has. With a few of those it is a record, which only tells of one."""
    if code := next((fields[key] for key in EXIT_KEYS if fields.get(key) not in (None, 0, "0")), None):
        return bool(message_in(fields)) or code != 1  # A silent 1 is grep's "no match".
    if others > 2:
        return False
    if _status(fields) and others < 2:
        return not others or bool(message_in(fields))
    if isinstance(state := fields.get("status"), str) and said.BAD_STATE.fullmatch(state.lower()):
        return not others or (others == 1 and (state.lower() == "error" or _is_error(fields.get("error"))))
    data = fields.get("data")
    if any(data.values()) if isinstance(data, dict) else data:
        return False
    # Beside other fields, a list of errors is what was asked for.
    return any(_is_error(fields.get(key)) and not (others and key == "errors") for key in ERROR_KEYS)


def _is_error(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value) and not said.NO_ERROR.fullmatch(value.lower())
    if isinstance(value, dict):  # Some services always send the object, and leave it blank.
        return any(value.values())
    return value is True or (isinstance(value, list) and bool(value))


def _status(fields: dict[str, Any]) -> int | None:
    codes = (str(code) for key in STATUS_KEYS if isinstance(code := fields.get(key), str | int))
    return next((int(code) for code in codes if _HTTP_ERROR.fullmatch(code)), None)


def message_in(value: Any, depth: int = 4) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and value and depth:
        return message_in(value[0], depth - 1)
    if not isinstance(value, dict) or not depth:
        return ""
    fields = fields_of(value)
    messages = (message_in(fields[key], depth - 1) for key in (*ERROR_KEYS, *MESSAGE_KEYS) if key in fields)
    others = (message_in(fields[key], depth - 1) for key in (*OUTPUT_KEYS, "code", "type", "status") if key in fields)
    return ": ".join(dict.fromkeys(filter(None, messages))) or next(filter(None, others), "")


def _holds_nothing(value: Any, depth: int = 2) -> bool:
    if not isinstance(value, dict) or not depth:
        return value in ([], "[]") or (isinstance(value, str) and bool(said.FOUND_NOTHING.match(value.lower())))
    if not value or value.get("found") is False or (value.get("type"), value.get("total")) == ("searchset", 0):
        return True
    # Beside the empty list may stand figures, a status, column names and an echo of the query, but no record.
    empty = {key for key, item in value.items() if _holds_nothing(item, depth - 1)} - {"errors", "warnings"}
    rest = [item for key, item in value.items() if item and key not in (*empty, "columns", "fields", "meta")]
    is_record = "id" in value or "name" in value or any(isinstance(item, list | dict) for item in rest)
    return bool(empty) and not is_record and sum(isinstance(item, str) for item in rest) <= 2
