"""What an error says: its message, status and kind, and the part of it that is safe to show."""

import re
from collections.abc import Container
from functools import lru_cache

from msgspec import Struct

from analyzers.facts.once import once
from analyzers.facts.text import name_words
from analyzers.lexicon.errors import EXCEPTION_CLASS, KIND_OF_STATUS, KINDS, PLAIN_WORDS, SCOPE, STATUS, FailureKind

HEAD = 600  # An error says what it is in its first few lines.
TRACEBACK = "Traceback (most recent call last)"

_EXCEPTION_LINE = re.compile(rf"^(?:{EXCEPTION_CLASS.pattern}|Exception\b).*", re.MULTILINE)
_STACK_FRAME = re.compile(r"\n\s{1,16}at \S")
_LABEL = re.compile(r"(?:\W{0,3}|[^.]{0,160} returned: )error\W{0,2}[:\]-]\s*", re.IGNORECASE)
_TOKEN = re.compile(r"""(?<!\w)(?:"[^"]*"?|'[^']*'?|`[^`]*`?)|\([^)]*\)?|\[[^\]]*\]?|\{.*|\S+""")
_LONGEST_WORDING = 16  # Words.


class CallFailure(Struct, frozen=True, dict=True):
    text: str  # The error's own words, without traceback or envelope. Private. Empty if the trace has none.
    status: int | None = None  # HTTP status
    kind: FailureKind = "other"
    tool: str = ""

    @property
    def transient(self) -> bool:
        """Whether trying again may help."""
        return self.kind in ("rate-limit", "timeout", "unavailable")

    @property
    def is_outage(self) -> bool:
        """Whether the call would have failed whatever it was given."""
        return self.transient or self.kind in ("auth", "permission", "address")

    @once
    def safe(self) -> str:
        """Its status, class and fixed wording, with an ellipsis for whatever is not known to be one of those.

        What follows the first unknown word of a later sentence or clause is dropped whole, since that is where errors
        repeat a row, an argument or an answer.
        """
        known = {*name_words(self.tool), self.tool.lower(), str(self.status)}
        kept: list[str] = []
        for token in _TOKEN.findall(self.text.partition("\n")[0])[:_LONGEST_WORDING]:
            if _is_fixed(token, known):
                kept.append(token)
            elif kept[-1:] != ["…"]:
                kept.append("…")
            if len(kept) > 2 and token.endswith((":", ".", ";")):
                break
        wording = " ".join(kept).strip(" .,:;")
        return wording if any(map(str.isalnum, wording)) else ""


def read_error(text: str, status: int | None = None, tool: str = "") -> CallFailure:
    message = _message(text)
    return CallFailure(message, *_status_and_kind(message.lower(), status), tool)


def ends_in_traceback(output: str) -> bool:
    start = output.rfind(TRACEBACK, max(0, len(output) - 8 * HEAD))
    return start >= 0 and bool(_EXCEPTION_LINE.search(output, max(start, len(output) - HEAD // 2)))


def _is_fixed(token: str, known: Container[str]) -> bool:
    bare = token.strip(".,:;!")
    if EXCEPTION_CLASS.fullmatch(bare) or SCOPE.fullmatch(bare.strip("'\"`")) or bare.lower() in known:
        return True
    return all(word in PLAIN_WORDS or word in known for word in re.split("[_-]", bare.lower()))


def _message(text: str) -> str:
    before, traceback, after = text.partition(TRACEBACK)
    if traceback:
        raised = _EXCEPTION_LINE.findall(after[-4 * HEAD :])
        text = raised[-1] if raised else before.strip() or after.strip().rpartition("\n")[2]
    text = _STACK_FRAME.split(text[:HEAD], maxsplit=1)[0].strip()
    label = _LABEL.match(text)
    return text[label.end() :] if label else text


@lru_cache(maxsize=256)  # A failing tool gives one error over and over.
def _status_and_kind(lower: str, status: int | None) -> tuple[int | None, FailureKind]:
    if status is None and (found := STATUS.search(lower)):
        status = int(found[found.lastindex or 0])
    said = next((kind for kind, pattern in KINDS.items() if pattern.search(lower)), None)
    # Some services send a rate limit as 403, and a wrong subdomain as 404.
    if status and said not in ("unknown-tool", "rate-limit", "address"):
        return status, KIND_OF_STATUS.get(status, "unavailable" if status >= 500 else said or "other")
    return status, said or "other"
