"""Removing secrets: first those that show what they are, then the same values wherever else they stand."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

import msgspec
from msgspec.structs import replace

from analyzers.traces import Span, normal_id
from bot.privacy import labelled, shapes
from bot.privacy.found import Found, placeholder
from bot.privacy.judging import is_distinctive
from bot.privacy.rewriting import Edit, compile_hints, rewrite

# Most spans hold no hint of a secret, and one scan clears this many of them.
SPANS_PER_SCAN = 32
# RE2 compiles a pattern of this size within its default memory. It is room for about a thousand keys.
MAX_RECURRING_CHARACTERS = 40_000
# A span is one level of JSON, and its strings hold up to three more.
ESCAPE_LEVELS = 4

_HINTS = compile_hints([*shapes.HINTS, *labelled.HINTS])
_WORD_EDGE = re.compile(r"(?<![A-Za-z0-9])|(?![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})")
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Span).decode


def strip_secrets(spans: list[Span], salt: bytes) -> list[Span]:
    """The same spans with a placeholder for each secret. Those that were passed in are not changed."""
    traces: dict[str, list[Span]] = defaultdict(list)
    for span in spans:
        traces[normal_id(span.trace_id)].append(span)
    stripped = {trace_id: iter(strip_run(trace, salt)) for trace_id, trace in traces.items()}
    return [next(stripped[normal_id(span.trace_id)]) for span in spans]


def strip_run(spans: list[Span], salt: bytes = b"") -> list[Span]:
    """The same for spans that are known to be one run's, whatever their traces."""
    evident = _Evident(salt)
    stripped: list[Span] = []
    for first in range(0, len(spans), SPANS_PER_SCAN):
        group = spans[first : first + SPANS_PER_SCAN]
        stripped += [_rewrite_span(span, evident) for span in group] if _HINTS.search(_encode(group)) else group
    if recurring := evident.recurring():
        return [_rewrite_span(span, recurring) for span in stripped]
    return stripped


def scrub(text: str, salt: bytes = b"") -> str:
    """The same for one text, such as a line of the log."""
    evident = _Evident(salt)
    text = rewrite(text, evident)
    recurring = evident.recurring()
    return rewrite(text, recurring) if recurring else text


def _rewrite_span(span: Span, editor: "_Evident | _Recurring") -> Span:
    old = _encode(span).decode()
    new = rewrite(old, editor)
    if new == old:
        return span
    return replace(_decode(new), trace_id=span.trace_id, span_id=span.span_id, parent_id=span.parent_id)


class _Evident:
    """Replaces what its shape or its name gives away, and remembers it."""

    hints = _HINTS

    def __init__(self, salt: bytes) -> None:
        self._salt = salt
        self._placeholders: dict[str, str] = {}

    def at_hint(self, text: str, start: int, end: int) -> Iterator[Edit]:
        return self._edits(shapes.secret_at(text, start) or labelled.secrets_at(text, start))

    def after_string(self, text: str, start: int, end: int) -> Iterator[Edit]:
        return self._edits(labelled.secrets_after_key(text, start, end))

    def recurring(self) -> "_Recurring | None":
        spellings = {}
        room = MAX_RECURRING_CHARACTERS
        for secret in sorted(filter(is_distinctive, self._placeholders), key=len):
            forms = dict.fromkeys(_spellings(secret), self._placeholders[secret])
            room -= sum(map(len, forms))
            if room < 0:
                break
            spellings.update(forms)
        return _Recurring(spellings) if spellings else None

    def _edits(self, secrets: Iterable[Found]) -> Iterator[Edit]:
        for found in secrets:
            text = self._placeholders[found.secret] = placeholder(found.secret, self._salt)
            yield Edit(found.start, found.end, found.quote + text + found.quote)


class _Recurring:
    """Replaces known secrets where nothing marks them."""

    def __init__(self, placeholders: dict[str, str]) -> None:
        self._placeholders = placeholders
        self.hints = compile_hints(map(_literal, placeholders))

    def at_hint(self, text: str, start: int, end: int) -> Iterator[Edit]:
        known = self._placeholders.get(text[start:end])
        if known and _WORD_EDGE.match(text, start) and _WORD_EDGE.match(text, end):
            yield Edit(start, end, known)

    def after_string(self, text: str, start: int, end: int) -> list[Edit]:
        return []


def _literal(text: str) -> str:
    return "".join(rf"\x{byte:02x}" for byte in text.encode("ascii", "replace"))


def _spellings(secret: str) -> Iterator[str]:
    yield from (secret, quote(secret, safe="", errors="replace"), quote_plus(secret, errors="replace"))
    for ascii_only in (True, False):
        escaped = secret
        for _ in range(ESCAPE_LEVELS):
            yield (escaped := json.dumps(escaped, ensure_ascii=ascii_only)[1:-1])
