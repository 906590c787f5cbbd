"""Reads a tool's result for failure or emptiness, since a span's status misleads both ways."""

import ast
import re
import warnings
from typing import Any

import msgspec

from analyzers.evidence.error_text import HEAD, TRACEBACK, Failure, read_error

_LONGEST_ERROR = 20_000  # A larger object is data, and is not worth parsing.
_SHORT = 200  # A refusal is a sentence or two.

_ERROR_KEYS = ("error", "errors", "errormessage", "errormsg", "errmsg", "err", "exception", "fault", "errorcode")
_MESSAGE_KEYS = ("message", "msg", "errordescription", "detail", "details", "reason", "description", "title", "text")
_STATUS_KEYS = ("status", "statuscode", "httpstatus", "code", "errorcode")
_OUTPUT_KEYS = ("stderr", "body", "content", "output", "result", "response", "stdout", "data")
_EXIT_KEYS = ("exitcode", "returncode", "exitstatus")
# An object with other keys than these is a record, which may describe a failure without being one.
_ENVELOPE = frozenset((*_ERROR_KEYS, *_MESSAGE_KEYS, *_STATUS_KEYS, *_OUTPUT_KEYS, *_EXIT_KEYS)).union(
    ("ok", "success", "iserror", "type", "errortype", "requestid", "traceid", "timestamp", "retryafter", "retryable"),
    ("hint", "headers", "url", "path", "instance", "documentationurl", "statustext", "meta", "tool", "field", "param"),
)
_NO_ERROR = ("", "none", "null", "ok", "0", "false", "success", "no error", "no errors", "n/a")
_FAILED_STATES = ("error", "failed", "failure", "fail", "denied", "rejected", "unauthorized", "forbidden", "timeout")
_FAILURE_HINT = re.compile(
    r"err|fail|exception|fault|(?:ok|success).: ?false|(?:status|code).: ?.?[1-9]|message|detail"
)

_OPENS_AS_ERROR = re.compile(
    r"\W{0,3}(?:tool.?(?:use.|call.|execution.)?|mcp |http ?|api |sql ?|[\w-]{1,20}(?::| (?=error:)) ?)?"
    r"(?:error|err|fatal|exception|failed|failure|panic|fehler|erreur|errore|erro)(?:\s?[:!>\](]|\s[-–—(]|\s-?\d{3}|\W*$"
    r"| (?:to|in|while|when|during|from|on|at|with|code|occurred)\b| (?!handling|tracking|logging|reporting)\w+ing\b)"
    r"|\W{0,3}[\w.]{1,80}(?:error|exception)(?:[:(]|$)|an? (?:\w+ )?(?:error|exception) (?:has )?occurred|there was an error"
    r"|(?:http(?:/[\d.]+)?|status(?: code)?)\W{1,3}[45]\d\d\b|[45]\d\d\W{1,3}(?:bad |unauthori|forbidden|not found|too many"
    r"|internal|service |gateway|client error|server error|unprocessable|conflict|missing|method not|payment req)"
    r"|\d+ validation errors? for|(?:command |process )?(?:exit(?:ed with)? (?:code|status)):? ?[1-9]|usage: "
    r"|\S+ is not a valid |(?:your|the) (?:\w+ ){1,5}(?:\w+ ){0,3}syntax error"
)
_REFUSAL = re.compile(
    r"^(?:sorry|unfortunately|invalid|unknown \w|missing|unable|cannot|can't|could ?n[o']t|unauthori[sz]ed|forbidden"
    r"|insufficient|unsupported|unrecogni[sz]ed|malformed|incorrect|too many|not enough|please (?:provide|specify|log|sign)"
    r"|you (?:do not|don't|must|are not|need|lack)|no such)"
    r"|\b(?:not (?:found|a? ?valid|provided|allowed|permitted|authori[sz]ed|authenticated|supported|recogni[sz]ed|configured)"
    r"|(?:does not|doesn't) exist|no such |denied|timed out|(?:service|temporarily|currently|is) unavailable|unreachable"
    r"|must be|(?:is|are) (?:required|invalid|missing)|rate.limit(?:ed| (?:exceeded|reached|hit))|too many requests"
    r"|(?:quota|limit|deadline) exceeded|connection (?:refused|reset)|(?:token|session|key|credentials) (?:has |have |is )?expired"
    r"|(?:request|call|command|query|operation|authentication|connection|validation|execution|upload|login|lookup) failed"
    r"|failed to|(?:could not|cannot|couldn't) be|try again later|server error|bad gateway|went wrong)|^no [\w ]{1,40} provided"
)
_SUCCESS = re.compile(r"(?<!un)success|\bpassed\b|^ok\b|^done\b|\b(?:no|0|without) (?:errors?|failures?)")
_LOG_LINE = re.compile(r"^\W?(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?:info|debug|warn(?:ing)?)\b)", re.MULTILINE)
_NOTHING = re.compile(
    r"(?:sorry\W+|(?:\w+ ){0,3}(?:found|returned|yielded|are|were) )?\W?(?:(?:no|0|zero) (?:[\w'-]+ ){0,4}?(?:found|results?|match\w*"
    r"|hits|rows|records|data|items|entries|available|returned)\b|nothing\b|empty\W*$|none\W*$|null$)|.{0,60}did not match any"
)
_EMPTY_LIST = re.compile(r"\[\s*\]|\{\s*\}|null|None")


def decode(text: str) -> Any:
    """JSON or a Python literal as a value, or None."""
    if len(text) > _LONGEST_ERROR:
        return None
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def failure_in(result: str) -> Failure | None:
    text = result.lstrip()
    head = text[:HEAD].lower()
    if text.startswith(("{", '["', "['", "[{", "[\n", "[]")):
        if text[0] == "[" or not (_FAILURE_HINT.search(head) or "rror" in text[-60:]):
            return None
        value = decode(text)
        return _failure_of_object(value) if isinstance(value, dict) else None
    return read_error(text) if _reads_as_error(text, head) else None


def is_empty(result: str) -> bool:
    """Whether a result says that there is nothing."""
    text = result[:HEAD].strip()
    if not text.startswith(("{", "[")):
        return not text or bool(_NOTHING.match(text.lower()))
    return len(text) < _SHORT and bool(_EMPTY_LIST.search(text)) and _holds_nothing(decode(text))


def _holds_nothing(value: Any) -> bool:
    if not isinstance(value, dict):
        return value == []
    lists = [item for item in value.values() if isinstance(item, list | dict)]
    if not lists:
        return not any(value.values())
    # Beside the empty list may stand a count of zero, a status and an echo of the query, but no record.
    named = {_plain(key) for key, item in value.items() if item == []}
    others = [item for item in value.values() if item]
    return (
        all(not item or _holds_nothing(item) for item in lists)
        and len(others) <= 2
        and not named & {"errors", "warnings"}
    )


def _reads_as_error(text: str, head: str) -> bool:
    if _OPENS_AS_ERROR.match(head):
        return not _LOG_LINE.search(head.partition("\n")[2])
    if TRACEBACK in text[:HEAD]:
        return not _LOG_LINE.search(head)
    line = head.partition("\n")[0]
    return len(text) <= _SHORT and bool(_REFUSAL.search(line)) and not (_SUCCESS.search(line) or _LOG_LINE.match(line))


def _plain(key: object) -> str:
    return str(key).lower().replace("_", "")


def _failure_of_object(value: dict[Any, Any]) -> Failure | None:
    fields = {_plain(key): item for key, item in value.items()}
    flag = fields.get("ok", fields.get("success"))
    if flag is True:
        return None
    error = next((fields[key] for key in _ERROR_KEYS if _is_error(fields.get(key))), None)
    status = _status(fields)
    others = [key for key, item in fields.items() if item and key not in _ENVELOPE]
    failed = (
        flag is False
        or fields.get("iserror") is True
        or (
            error is not None
            and len(others) <= (1 if "status" in fields and not status else 2)
            and not _has_data(fields)
        )
        or (len(others) <= 1 and status is not None)
        or (not others and str(fields.get("status")).lower() in _FAILED_STATES)
        or (str(fields.get("status")).lower() == "error" and len(others) <= 1)
        or any(fields.get(key) not in (None, 0, "0") for key in _EXIT_KEYS)
    )
    if failed:
        return read_error(_words(fields) or "", status or (_status(error) if isinstance(error, dict) else None))
    if not others and (words := _words(fields)) and not _has_data(fields):
        return read_error(words) if _reads_as_error(words, words[:HEAD].lower()) else None
    return None


def _has_data(fields: dict[str, Any]) -> bool:
    data = fields.get("data")
    return any(data.values()) if isinstance(data, dict) else bool(data)


def _is_error(value: Any) -> bool:
    if isinstance(value, str):
        return value.lower() not in _NO_ERROR
    return value is True or (isinstance(value, dict | list) and bool(value))


def _status(fields: dict[str, Any]) -> int | None:
    codes = (str(fields.get(key)) for key in (*_STATUS_KEYS, "status_code") if isinstance(fields.get(key), int | str))
    return next((int(code) for code in codes if re.fullmatch(r"[45][0-9][0-9]", code)), None)


def _words(value: Any, depth: int = 4) -> str:
    """The message inside an error object."""
    if isinstance(value, str) or not depth:
        return value if isinstance(value, str) else ""
    if isinstance(value, list):
        return _words(value[0], depth - 1) if value else ""
    if not isinstance(value, dict):
        return ""
    fields = {_plain(key): item for key, item in value.items()}
    said = (_words(fields[key], depth - 1) for key in (*_ERROR_KEYS, *_MESSAGE_KEYS) if key in fields)
    fallback = (_words(fields[key], depth - 1) for key in (*_OUTPUT_KEYS, "code", "type", "status") if key in fields)
    return ": ".join(dict.fromkeys(filter(None, said))) or next(filter(None, fallback), "")
