"""Reads a tool's result for failure or emptiness, since a span's status misleads both ways."""

import re
from typing import Any

from analyzers.evidence.arguments import flatten
from analyzers.evidence.error_objects import decode, failure_or_message
from analyzers.evidence.error_text import HEAD, TRACEBACK, Failure, raised_in, read_error

_SHORT = 200  # A refusal is a sentence or two.
_WRAPPERS = 3  # A tool behind a gateway behind a client.

_OBJECT = re.compile(r"""\{|\[\s*[{\]"'\d](?!\d{3}-|\d:)""")
_CUT_OFF_ERROR = re.compile(r"""\{\s*["']error["']:\s*(?:["']\w|\{\s*["'])""")
# How the MCP SDK's result object prints.
_PRINTED_MCP = re.compile(r"""(?:\w+[=(]\w*\W{0,2}){0,3}\[?TextContent\(type='text', text=(?=['"])""")
_PRINTED_TEXT = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")

_OPENS_AS_ERROR = re.compile(
    r"\W{0,3}(?:tool.?(?:use.|call.|execution.)?|mcp |https? ?|api |[\w-]{1,20}: ?(?=error|fatal)|(?:\w{1,20} ){1,2}(?=error:))?"
    r"(?:error|err|fatal|exception|failed|failure(?! to)|panic|fehler|erreur|errore|erro|错误|エラー|ошибка)"
    r"(?:\s?[:：!>\](\[](?! ?(?:0|none|null|false)\b)|\s[-–—]|\s-?\d{3}|\W*$| (?:to|in|while|when|during|from|on|at|with|occurred)\b"
    r"| code\b| (?!handling|tracking|logging|reporting|monitoring)\w+ing\b)"
    r"|\W{0,3}[\w.]{1,80}(?:error|exception)(?:[:(]|$)|an? (?:\w+ )?(?:error|exception) (?:has )?occurred|there was an error"
    r"|(?:http(?:/[\d.]+)?|status(?: code)?)\W{1,3}[45]\d\d\b|[45]\d\d\W{1,3}(?:bad |unauthori|forbidden|not found|too many"
    r"|internal|service |gateway|client error|server error|unprocessable|conflict|missing|method not|payment req)"
    r"|\d+ validation errors? for|(?:command |process )?exit(?:ed with)? (?:code|status):? ?[1-9]|\S+ is not a valid "
    r"|(?:your|the) (?:\w+ ){1,8}syntax error|[^.]{0,120}\b(?:returned|raised|observation|result is):\s+(?:error|failure):"
)
_REFUSES = re.compile(
    r"^\W?(?:sorry|unfortunately|invalid|unable|cannot|can't|could ?n[o']t|unauthori[sz]ed|forbidden|insufficient|unsupported"
    r"|unrecogni[sz]ed|malformed|too many|not enough|please (?:provide|specify|log|sign)|usage: \S+ [<\[]"
    r"|you (?:do not|don't|are not|lack) (?:have )?(?:perm|access|auth|allow)|no [\w ]{1,40} provided)"
    r"|\b(?:not (?:found|a? ?valid\b|provided|authori[sz]ed|authenticated|recogni[sz]ed|configured)|(?:does not|doesn't) exist"
    r"|no such |(?:access|permission|request) (?:is |was )?denied|timed out|(?:service|server|temporarily) (?:is )?(?:currently )?unavailable"
    r"|rate.limit(?:ed| (?:exceeded|reached|hit))|too many requests|(?:quota|limit|deadline) exceeded|connection (?:refused|reset)"
    r"|(?:token|session|key|credentials) (?:has |have |is )?expired|try again later|server error|bad gateway|went wrong|must be one of"
    r"|(?:request|call|command|query|operation|authentication|connection|validation|execution|upload|login|lookup) failed)"
)
# These also occur in what a search finds, such as a line of a policy.
_MAY_REFUSE = re.compile(
    r"^(?:unknown \w|missing|incorrect|you (?:must|need))|\b(?:not (?:allowed|permitted|supported)|unreachable|failed to"
    r"|(?:is|are) (?:required|invalid|missing)(?:$|[.,:;])|(?:could not|cannot|couldn't) be|(?:was|card|payment) (?:declined|rejected)"
    r"|currently unavailable|must be (?:an? |in |positive|greater|less|between|before|after|provided|set|specified))"
)
_SUCCEEDS = re.compile(r"(?<!un)success|\bpassed\b|^ok\b|^done\b|\b(?:no|0|without) (?:errors?|failures?)")
_LOG_LINE = re.compile(
    r"^\W?(?:(?:error|fatal)\W{1,3})?(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|[a-z]{3} +\d+ \d\d:|(?:info|debug|warn)\b)",
    re.MULTILINE,
)
_NAMES_A_LOG = re.compile(r"\.log\b|\blogs\b|/log/|journalctl")
_NOTHING = re.compile(
    r"(?:sorry\W+|(?:\w+ ){0,3}(?:found|returned|yielded|are|were) )?\W?(?:(?:no|0|zero) (?:[\w'-]+ ){0,4}?"
    r"(?:found|results?|match\w*|hits|rows|records|data|items|entries|available|returned)\b|nothing\b|empty\W*$|none\W*$|null$)"
    r"|.{0,60}did not (?:match|return|find) any"
)


def failure_in(result: str, arguments: Any = None) -> Failure | None:
    text = result
    for _ in range(_WRAPPERS):
        text = text.strip()
        if printed := _PRINTED_MCP.match(text):
            literal = _PRINTED_TEXT.match(text, printed.end())
            inner = decode(f"{{'text': {literal[0]}}}") if literal else None
            if inner and "isError=True" in text[-_SHORT:]:
                return read_error(inner["text"])
            found = inner and inner["text"]
        elif _OBJECT.match(text):
            value = decode(text)
            found = read_error(text) if value is None and _CUT_OFF_ERROR.match(text) else failure_or_message(value)
        else:
            return read_error(text) if _reads_as_error(text, arguments) else None
        if not isinstance(found, str):
            return found or None
        text = found
    return None


def is_empty(result: str) -> bool:
    """Whether a result says that there is nothing."""
    text = result[:HEAD].strip()
    if not text.startswith(("{", "[")):
        return not text or bool(_NOTHING.match(text.lower()))
    return len(text) < _SHORT and ("[]" in text or "{}" in text or "No " in text) and _holds_nothing(decode(text))


def _holds_nothing(value: Any, depth: int = 2) -> bool:
    if not isinstance(value, dict) or not depth:
        return value == [] or (isinstance(value, str) and bool(_NOTHING.match(value.lower())))
    # Beside the empty list may stand a count of zero, a status and an echo of the query, but no record.
    empty = [
        key for key, item in value.items() if _holds_nothing(item, depth - 1) and key not in ("errors", "warnings")
    ]
    rest = [item for key, item in value.items() if item and key not in empty and key not in ("columns", "fields")]
    is_record = "id" in value or "name" in value
    return not value or (
        bool(empty) and not is_record and len(rest) <= 2 and not any(isinstance(item, list | dict) for item in rest)
    )


def _reads_as_error(text: str, arguments: Any) -> bool:
    head = text[:HEAD].lower()
    if _OPENS_AS_ERROR.match(head) or text.startswith(TRACEBACK) or raised_in(text):
        several_lines = head.count("\n") > 1
        return not (
            _LOG_LINE.search(head) or (several_lines and _NAMES_A_LOG.search(" ".join(flatten(arguments).values())))
        )
    if len(text) > _SHORT or " " not in text:
        return head.rstrip(".") in ("unauthorized", "forbidden", "timeout", "denied")
    line = head.partition("\n")[0]
    refuses = _REFUSES.search(line) or (_MAY_REFUSE.search(line) and not flatten(arguments).is_search)
    return bool(refuses) and not (_SUCCEEDS.search(line) or _LOG_LINE.match(line) or _NOTHING.match(line))
