"""What an error's words say: its message, its HTTP status and its kind."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from analyzers.evidence.calls.error_phrases import REASON_PHRASE
from analyzers.evidence.text.patterns import any_of

Kind = Literal[
    "unknown-tool",
    "rate-limit",
    "timeout",
    "auth",
    "permission",
    "address",
    "unavailable",
    "not-found",
    "input",
    "command",  # What the agent ran failed; the tool that ran it did not.
    "other",
]

HEAD = 600  # An error says what it is in its first few lines.
_TRANSIENT = ("rate-limit", "timeout", "unavailable")

_STATUS = any_of(
    r"(?:^\W{0,3}|\b(?:https?(?:/[\d.]+)?|status|code|error|exception|returned|responded|response|with|got)[\W_]{1,4})"
    r"([45]\d\d)\b(?![-.,/]\d| ?m?s\b)",
    r"[(\[]([45]\d\d)[)\]]",
    rf"\b([45]\d\d):? {REASON_PHRASE}",
    flags=re.IGNORECASE,
)
_KIND_OF_STATUS: dict[int, Kind] = {
    400: "input",
    401: "auth",
    403: "permission",
    404: "not-found",
    408: "timeout",
    410: "not-found",
    422: "input",
    429: "rate-limit",
    504: "timeout",
}
# The first that matches decides.
_KINDS: dict[Kind, re.Pattern[str]] = {
    "unknown-tool": any_of(
        "not an? (?:valid|known|available|registered) (?:tool|function)|no ?such ?tool|no tool (?:named|called)",
        r"(?:unknown|invalid|undefined|unrecogni[sz]ed|unavailable) tool\b(?! (?:call|input|arg|param))",
        r"\btool (?:\S+ )?(?:was |is )?(?:not (?:found|registered)|does not exist)",
    ),
    "rate-limit": any_of("rate.?limit|too many requests|throttl|resource.?exhausted"),
    "timeout": any_of("timed?[ _-]?out|deadline.?exceeded"),
    "auth": any_of(
        "unauthori[sz]ed|authenticat|authed|invalid.(?:auth|grant)|credential|not (?:logged|signed) in|api.?key",
        r"(?<!page.)(?<!unexpected )\btoken\W(?:\w+ )?(?:expired|invalid|revoked)",
        r"(?:invalid|expired|missing|revoked).(?:access.|bearer.|auth.)?token\b",
    ),
    "permission": any_of(
        "forbidden|permission|access.?(?:is )?denied|not authori[sz]ed|privilege",
        r"(?<!of )(?<!this )\bscopes?\b|_scope",
    ),
    "address": any_of(
        r"subdomain|\benotfound|nxdomain|getaddrinfo|name or service not known|(?:unknown|no such|resolve) host",
        r"certificate.verif|not configured|environment variable|name.not.resolved|\bno [\w ]{1,20} at \S+\.\w",
    ),
    "unavailable": any_of(
        "temporar|service.?(?:is )?unavailable|overloaded|server.?error|bad gateway|is (?:busy|down)|maintenance",
        "connect(?:ion)?.?(?:error|refused|reset|aborted|closed|failed|lost)|(?:not|to|n't) connect|econn|unreachable",
        "(?:again|retry) (?:later|in|after)|deadlock",
    ),
    "input": any_of(
        "(?:unknown|no such|unrecogni[sz]ed|unexpected) (?:field|column|param|arg|key|propert|option|attribute)",
        r"\b(?:field|column|property) \S+ (?:does not |doesn't |not |was not )(?:exist|found)",
    ),
    "not-found": any_of(r"not.?found|no such|(?:does not|doesn't) exist|(?:not|n't|unable to) find|\bunknown (?!err)"),
}
_BAD_INPUT = any_of("invalid|not (?:a )?valid|validation|required|missing|not provided|must |malformed|syntax|usage:")
_EXCEPTION_LINE = re.compile(r"^[\w.]{0,200}(?:Error|Exception|Exceeded|Timeout|Exit|NotExist)\b.*", re.MULTILINE)
_STACK_FRAME = re.compile(r"\n\s{1,16}at \S")
_LABEL = re.compile(r"(?:\W{0,3}|[^.]{0,160} returned: )error\W{0,2}[:\]-]\s*", re.IGNORECASE)
TRACEBACK = "Traceback (most recent call last)"


class Failure(Struct, frozen=True):
    text: str  # The error's own words, without traceback or envelope. Empty if the trace has none.
    status: int | None = None  # HTTP status
    transient: bool = False  # Trying again may help.
    kind: Kind = "other"


def read_error(text: str, status: int | None = None) -> Failure:
    return _classify(_message(text), status)


def raised_in(output: str) -> bool:
    """Whether a program's output ends in a traceback."""
    tail = output[-8 * HEAD :]
    return f"\n{TRACEBACK}" in tail and bool(_EXCEPTION_LINE.search(tail, max(0, len(tail) - HEAD // 2)))


def _message(text: str) -> str:
    before, traceback, after = text.partition(TRACEBACK)
    if traceback:
        raised = _EXCEPTION_LINE.findall(after[-4 * HEAD :])
        text = raised[-1] if raised else before.strip() or after.strip().rpartition("\n")[2]
    text = _STACK_FRAME.split(text[:HEAD], maxsplit=1)[0].strip()
    label = _LABEL.match(text)
    return text[label.end() :] if label else text


@lru_cache(maxsize=512)
def _classify(message: str, status: int | None) -> Failure:
    if status is None and (found := _STATUS.search(message)):
        status = int(found[found.lastindex or 0])
    kind = _kind(message.lower(), status)
    return Failure(message, status, kind in _TRANSIENT, kind)


def _kind(words: str, status: int | None) -> Kind:
    said = next((kind for kind, pattern in _KINDS.items() if pattern.search(words)), None)
    # Some services send a rate limit as 403, and a wrong subdomain as 404.
    if said in ("unknown-tool", "rate-limit", "address"):
        return said
    if status in _KIND_OF_STATUS:
        return _KIND_OF_STATUS[status]
    if status and status >= 500:
        return "unavailable"
    return said or ("input" if _BAD_INPUT.search(words) else "other")
