"""Reads a tool's result for failure or emptiness, since a span's status misleads both ways."""

import re
from typing import Any

from analyzers.evidence.calls import error_phrases as phrases
from analyzers.evidence.calls.arguments import flatten
from analyzers.evidence.calls.error_objects import decode, failure_or_message
from analyzers.evidence.calls.error_text import HEAD, TRACEBACK, Failure, raised_in, read_error

_SHORT = 200  # A refusal is a sentence or two.
_WRAPPERS = 3  # A tool behind a gateway behind a client.

_PAGING = ("page", "per_page", "page_size", "limit", "meta", "pagination")

_OBJECT = re.compile(r"""\{|\[\s*[{\]"'\d](?!\d{3}-|\d:)""")
_CUT_OFF_ERROR = re.compile(r"""\{\s*["']error["']:\s*(?:["']\w|\{\s*["'])""")
# How the MCP SDK's result object prints.
_PRINTED_MCP = re.compile(r"""(?:\w{1,20}[=(]\w{0,8}\W{0,2}){0,3}\[?TextContent\(type='text', text=(?=['"])""")
_PRINTED_TEXT = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")

_HINTS_AT_FAILURE = re.compile(r'rror(?!=False|": false)|ailed|xception')
_SAYS_NONE = re.compile(r"""^\{["']found["']: ?[fF]alse|searchset["'], ?["']total["']: ?0""")
_NAMES_A_LOG = re.compile(r"\.log\b|\blogs\b|/log/|journalctl")


def failure_in(result: str, arguments: Any = None) -> Failure | None:
    text = result
    for _ in range(_WRAPPERS):
        text = text.strip()
        if text.startswith("```json"):
            text = text.removeprefix("```json").removesuffix("```").strip()
        if _OBJECT.match(text):
            value = decode(text)
            found = read_error(text) if value is None and _CUT_OFF_ERROR.match(text) else failure_or_message(value)
        elif printed := _PRINTED_MCP.match(text):
            found = _inside_printed_mcp(text, printed.end())
        else:
            return read_error(text) if _reads_as_error(text, arguments) else None
        if not isinstance(found, str):
            return found or None
        text = found
    return None


def _inside_printed_mcp(text: str, start: int) -> Failure | str | None:
    flagged = "isError=True" in text[-_SHORT:]
    # Unquoting is slow, and a long result that failed says so at one end.
    if not (flagged or len(text) < HEAD or _HINTS_AT_FAILURE.search(text[:HEAD] + text[-_SHORT:])):
        return None
    literal = _PRINTED_TEXT.match(text, start)
    inner: str | None = (decode(f"{{'text': {literal[0]}}}") or {}).get("text") if literal else None
    return read_error(inner or "") if flagged else inner


def is_empty(result: str) -> bool:
    """Whether a result says that there is nothing."""
    text = result[:HEAD].strip()
    if not text.startswith(("{", "[")):
        return not text or bool(phrases.FOUND_NOTHING.match(text[:_SHORT].lower()))
    if len(text) >= _SHORT:
        return False
    return bool(_SAYS_NONE.search(text)) or (
        ("[]" in text or "{}" in text or "No " in text) and _holds_nothing(decode(text))
    )


def _holds_nothing(value: Any, depth: int = 2) -> bool:
    if not isinstance(value, dict) or not depth:
        return value == [] or (isinstance(value, str) and bool(phrases.FOUND_NOTHING.match(value.lower())))
    if not value or "id" in value or "name" in value:
        return not value
    # Beside the empty list may stand a count of zero, a status and an echo of the query, but no record.
    empty = {key for key, item in value.items() if _holds_nothing(item, depth - 1)} - {"errors", "warnings"}
    rest = [item for key, item in value.items() if item and key not in (*empty, "columns", "fields", *_PAGING)]
    return bool(empty) and len(rest) <= 2 and not any(isinstance(item, list | dict) for item in rest)


def _reads_as_error(text: str, arguments: Any) -> bool:
    head = text[:HEAD].lower()
    if phrases.OPENS_AS_ERROR.match(head) or text.startswith(TRACEBACK) or raised_in(text):
        fetched_a_log = head.count("\n") > 1 and _NAMES_A_LOG.search(" ".join(flatten(arguments).values()))
        return not (fetched_a_log or phrases.LOG_LINE.search(head))
    if len(text) > _SHORT or " " not in text:
        return head.rstrip(".") in ("unauthorized", "forbidden", "timeout", "denied")
    line = head.partition("\n")[0]
    if phrases.TITLED_RECORD.match(line) or line.startswith("warning"):
        return False
    if phrases.REFUSES.search(line) or (phrases.MAY_REFUSE.search(line) and not flatten(arguments).is_search):
        return not (phrases.SUCCEEDS.search(line) or phrases.LOG_LINE.match(line) or phrases.FOUND_NOTHING.match(line))
    return False
