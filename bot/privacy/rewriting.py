"""Replacing parts of a text that may be JSON, with more JSON inside its strings, so that all of it stays valid."""

import json
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from typing import Any, NamedTuple, Protocol

import re2

# Real traces nest JSON in strings two or three deep. What lies deeper than this is read as plain text.
MAX_DEPTH = 8


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Editor(Protocol):
    """Edits lie at or after the place that was asked about."""

    hints: Any  # From `compile_hints`: matches wherever an edit may be due, however deeply the text is escaped.

    def at_hint(self, text: str, start: int, end: int) -> Iterable[Edit]: ...

    def after_string(self, text: str, start: int, end: int) -> Iterable[Edit]:
        """Edits to what follows a JSON string that holds a hint, and that may be a key."""


def compile_hints(patterns: Iterable[str]) -> Any:
    """RE2 reads a text once however many patterns there are, which is what keeps clean text cheap."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.longest_match = options.never_capture = True
    options.log_errors = False
    hints = re2.compile("|".join(patterns).encode(), options)
    re2.purge()  # Its cache would hold on to patterns that are made of secrets.
    return hints


def rewrite(text: str, editor: Editor, depth: int = 0) -> str:
    """Everything outside the edited strings keeps its spelling, so a cut-off copy still starts like the whole."""
    pieces: list[str] = []
    copied = 0
    for edit in _edits(text, editor, depth):
        if edit.start >= copied:
            pieces += text[copied : edit.start], edit.text
            copied = edit.end
    return "".join([*pieces, text[copied:]])


def _edits(text: str, editor: Editor, depth: int) -> Iterator[Edit]:
    """In order of their starts. A hint can lead to an edit far ahead, with other hints on the way there."""
    searched = text.encode("ascii", "replace")  # A byte for each character, so that positions agree.
    hint = editor.hints.search(searched)
    strings = _Strings(text) if hint and depth < MAX_DEPTH and _is_json(text) else None
    ahead: list[Edit] = []
    while hint:
        start, end = hint.span()
        resume = start + 1
        found: Iterable[Edit] = ()
        if ahead and ahead[0].start <= start:
            yield (edit := heappop(ahead))
            if edit.end <= start:
                continue
            resume = edit.end
        elif not strings:
            found = editor.at_hint(text, start, end)
        elif bounds := strings.around(start):
            start, resume = bounds
            found = (*_inside_string(text, start, resume, editor, depth), *editor.after_string(text, start, resume))
        for edit in found:
            heappush(ahead, edit)
        hint = editor.hints.search(searched, resume)
    yield from sorted(ahead)


def _inside_string(text: str, start: int, end: int, editor: Editor, depth: int) -> list[Edit]:
    literal = text[start:end]
    old = json.loads(literal)
    new = rewrite(old, editor, depth + 1)
    return [] if new == old else [Edit(start, end, json.dumps(new, ensure_ascii=literal.isascii()))]


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


class _Strings:
    """Finds the string that lies around each of a rising series of positions in valid JSON."""

    def __init__(self, text: str) -> None:
        self._text = text.replace("\\\\", "__").replace('\\"', "__")  # Now each quote opens or closes a string.
        self._counted = 0
        self._quotes = 0

    def around(self, position: int) -> tuple[int, int] | None:
        self._quotes += self._text.count('"', self._counted, position)
        self._counted = position
        if self._quotes % 2 == 0:
            return None
        return self._text.rindex('"', 0, position), self._text.index('"', position) + 1
