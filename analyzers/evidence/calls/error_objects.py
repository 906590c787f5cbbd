"""Reads a result that is an object, in JSON or as Python prints it, for failure."""

import ast
import re
import warnings
from functools import lru_cache
from typing import Any

import msgspec

from analyzers.evidence.calls.error_text import HEAD, Failure, read_error

LONGEST_ERROR = 20_000  # A larger object is data, and is not worth parsing.
_MOST_KEYS = 30  # An object that says it failed does so early.

_ERROR_KEYS = ("error", "errors", "errormessage", "errormsg", "errmsg", "err", "exception", "fault", "errorcode")
_MESSAGE_KEYS = ("message", "msg", "errordescription", "detail", "details", "reason", "description", "title", "text")
_STATUS_KEYS = ("status", "statuscode", "httpstatus", "code", "errorcode")
_OUTPUT_KEYS = ("stderr", "diagnostics", "body", "content", "output", "result", "response", "stdout", "data")
_EXIT_KEYS = ("exitcode", "returncode", "exitstatus")
# An object with other keys than these is a record, which may describe a failure without being one.
_ENVELOPE = frozenset((*_ERROR_KEYS, *_MESSAGE_KEYS, *_STATUS_KEYS, *_OUTPUT_KEYS, *_EXIT_KEYS)).union(
    ("ok", "success", "iserror", "type", "errortype", "requestid", "traceid", "timestamp", "retryafter", "retryable"),
    ("hint", "headers", "url", "path", "instance", "documentationurl", "statustext", "meta", "tool", "field", "param"),
)
_NOT_IN_A_WRAPPER = ("title", "description", "url", "path", "timestamp", "data", *_EXIT_KEYS)
_NO_ERROR = ("", "none", "null", "ok", "0", "false", "success", "no error", "no errors", "n/a", "nil")
_FAILED_STATE = re.compile("error|fail(?:ed|ure)?|denied|rejected|unauthorized|forbidden|timeout|not_found")
_HTTP_ERROR = re.compile(r"[45][0-9][0-9]")
_WORTH_EVALUATING = re.compile(r"rror|fail|False|ode': [1-9]|status': [45]|message|detail|text|result|\[\]")


def decode(text: str) -> Any:
    """JSON or a Python literal as a value, or None."""
    if len(text) > LONGEST_ERROR:
        return None
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        if not _WORTH_EVALUATING.search(text, 0, HEAD):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):  # The parser would print complaints about the trace's text.
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def failure_or_message(value: Any) -> Failure | str | None:
    """The failure that an object reports or, if it is a mere wrapper, the text inside it."""
    if isinstance(value, dict) and len(value) == 1 and isinstance(value.get("results"), list):
        value = value["results"]
    if isinstance(value, dict) and len(value) == 1 and isinstance(value.get("result"), dict):
        value = value["result"]
    if isinstance(value, list):
        return _of_each(value)
    if not isinstance(value, dict) or _is_a_record(tuple(value)[:_MOST_KEYS]):
        return None
    fields = _fields(value)
    if fields.get("resourcetype") == "OperationOutcome":  # How FHIR, the standard for health records, says it.
        issues = fields.get("issue")
        issue = issues[0] if isinstance(issues, list) and issues and isinstance(issues[0], dict) else {}
        return read_error(_words(issue)) if issue.get("severity") in ("error", "fatal") else None
    flag = fields.get("ok", fields.get("success"))
    if flag is True:
        return None
    others = sum(1 for key, item in fields.items() if item and key not in _ENVELOPE)
    if flag is False or fields.get("iserror") is True or _reports_failure(fields, others):
        error = fields.get("error")
        return read_error(
            _words(fields), _status(fields) or (_status(_fields(error)) if isinstance(error, dict) else None)
        )
    says_it_worked = fields.get("status", fields.get("statuscode")) in (200, "ok", "success")
    return None if others or says_it_worked or not fields.keys().isdisjoint(_NOT_IN_A_WRAPPER) else _words(fields)


@lru_cache(maxsize=256)  # A tool's results mostly have the same keys.
def _is_a_record(keys: tuple[Any, ...]) -> bool:
    names = _fields(dict.fromkeys(keys)).keys()
    return names.isdisjoint(("ok", "success", "iserror", "issue", *_EXIT_KEYS, *_ERROR_KEYS)) and (
        len(names - _ENVELOPE) > 2 or names.isdisjoint(_ENVELOPE)
    )


def _of_each(items: list[Any]) -> Failure | str | None:
    """A list is a failure if it is a wrapper of text, or if every item says that it failed."""
    first = items[0] if items and isinstance(items[0], dict) else {}
    if first.get("type") == "text":
        return _words(first)
    if _is_a_record(tuple(first)[:_MOST_KEYS]):
        return None
    for item in items:
        fields = _fields(item) if isinstance(item, dict) else {}
        if not (
            fields.get("success") is False
            or (fields.keys() & _ERROR_KEYS and fields.keys() <= _ENVELOPE - {"timestamp"})
        ):
            return None
    return failure_or_message(first)


def _reports_failure(fields: dict[str, Any], others: int) -> bool:
    if any(fields.get(key) not in (None, 0, "0") for key in _EXIT_KEYS):
        # A silent 1 is grep's "no match".
        return bool(_words(fields)) or all(fields.get(key) != 1 for key in _EXIT_KEYS)
    if others > 2:
        return False
    state = fields.get("status")
    if _status(fields) and others < 2:
        return not others or bool(_words(fields))
    if isinstance(state, str) and _FAILED_STATE.fullmatch(state.lower()):
        return not others or (others == 1 and (state.lower() == "error" or _is_error(fields.get("error"))))
    data = fields.get("data")
    if any(data.values()) if isinstance(data, dict) else data:
        return False
    # Beside other fields, a list of errors is what was asked for.
    return any(_is_error(fields.get(key)) and not (others and key == "errors") for key in _ERROR_KEYS)


def _fields(value: dict[Any, Any]) -> dict[str, Any]:
    return {key.lower().replace("_", ""): item for key, item in value.items() if isinstance(key, str)}


def _is_error(value: Any) -> bool:
    if isinstance(value, str):
        return value.lower() not in _NO_ERROR
    if isinstance(value, dict):  # Some services always send the object, and leave it blank.
        return any(value.values())
    return value is True or (isinstance(value, list) and bool(value))


def _status(fields: dict[str, Any]) -> int | None:
    for key in _STATUS_KEYS:
        code = fields.get(key)
        if (isinstance(code, int) and 400 <= code < 600) or (isinstance(code, str) and _HTTP_ERROR.fullmatch(code)):
            return int(code)
    return None


def _words(value: Any, depth: int = 4) -> str:
    """The message inside an error object."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and value and depth:
        return _words(value[0], depth - 1)
    if not isinstance(value, dict) or not depth:
        return ""
    fields = _fields(value)
    said = (_words(fields[key], depth - 1) for key in (*_ERROR_KEYS, *_MESSAGE_KEYS) if key in fields)
    fallback = (_words(fields[key], depth - 1) for key in (*_OUTPUT_KEYS, "code", "type", "status") if key in fields)
    return ": ".join(dict.fromkeys(filter(None, said))) or next(filter(None, fallback), "")
