"""Replacing parts of a text that may be JSON, with more JSON inside its strings, so that all of it stays valid."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import pairwise
from typing import Protocol

# Real traces nest JSON in strings two or three deep. What lies deeper than this is read as plain text.
MAX_DEPTH = 8
# A long text is searched a window at a time, so that it is never copied whole. No hint is longer than the overlap.
WINDOW = 1 << 18
OVERLAP = 1 << 14
SHORTEST_PIECE = 2048
LONGEST_NAME = 32

Edit = tuple[int, int, str]  # From, to, and what goes there.
Search = Callable[[int], int | None]  # The first hint at or after each of a rising series of positions.

_MESSAGE_KEY = "(?:role|content|parts|type|lc)"
_JSON_START = re.compile(r'[\s\[{]*"')
_JSON_SEAM = re.compile(rf'\}},\s*(?=\{{\s*"{_MESSAGE_KEY}":)')
_TEXT_SEAM = re.compile(rf"""\}},\s*(?=\{{\s*["']{_MESSAGE_KEY}["']:)|\n(?=[A-Z][a-z]+: )""")
_JSON_TOKENS = re.compile(r'(?:[\s\d{}\[\]:,.eE+-]++|"[^"\\]*+(?:\\.[^"\\]*+)*+"|true|false|null|NaN|Infinity)*+')
_AFTER_STRING = re.compile(r"\s*(?:[,:}\]]|$)")
_read_json = json.JSONDecoder().raw_decode


class Editor(Protocol):
    """Edits lie at or after the place that was asked about."""

    def hints(self, window: str) -> Search:
        """Finds each place where an edit may be due, however deeply the text is escaped."""

    def at_hint(self, text: str, position: int) -> list[Edit]: ...

    def after_string(self, text: str, start: int, end: int) -> list[Edit]:
        """Edits to what follows a JSON string that holds a hint, and that may be a key."""


class Rewriter:
    """Applies an editor to one run's texts. What they repeat, such as a conversation's history, is edited once."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._pieces: dict[tuple[int, ...], str | None] = {}  # By their hashes. None for one that stays as it is.

    def rewrite(self, text: str, depth: int = 0) -> str:
        """Everything outside the edited strings keeps its spelling, so a cut-off copy still starts like the whole."""
        pieces = [(start, end, self._piece(text, start, end, depth)) for start, end in pairwise(_seams(text))]
        if not any(new for _, _, new in pieces):
            return text
        return "".join([new or text[start:end] for start, end, new in pieces])

    def _piece(self, text: str, start: int, end: int, depth: int) -> str | None:
        key = tuple(hash(text[at : min(at + WINDOW, end)]) for at in range(start, end, WINDOW))
        if key not in self._pieces:
            self._pieces[key] = _edited(text, start, end, self._edits(text, start, end, depth))
        return self._pieces[key]

    def _edits(self, text: str, start: int, end: int, depth: int) -> Iterator[Edit]:
        """In order of their starts. A hint can lead to an edit far ahead, with other hints on the way there."""
        editor = self._editor
        ahead: list[Edit] = []
        json_until = start if depth < MAX_DEPTH else None
        resume = start
        while resume < end:
            base, stop = resume, min(resume + WINDOW, end)
            search = editor.hints(text[base : min(stop + OVERLAP, end)])
            while resume < stop and (offset := search(resume - base)) is not None and base + offset < stop:
                hint = base + offset
                resume = hint + 1
                if ahead and ahead[0][0] <= hint:
                    yield (edit := heappop(ahead))
                    resume = max(hint, edit[1])
                    continue
                if json_until is not None and (string := _string_around(text, json_until, hint)):
                    opening, resume, old = string
                    json_until = resume
                    found = editor.after_string(text, opening, resume)
                    is_named = ahead and ahead[0][0] < resume  # Its name says more than what it holds.
                    if not is_named and (new := self.rewrite(old, depth + 1)) is not old:
                        yield opening, resume, json.dumps(new, ensure_ascii=text[opening:resume].isascii())
                else:
                    json_until = None
                    found = editor.at_hint(text, hint)
                for edit in found:
                    heappush(ahead, edit)
                if found and ahead[0][0] < resume + LONGEST_NAME:  # No other secret fits between a name and its value.
                    yield (edit := heappop(ahead))
                    resume = max(resume, edit[1])
            resume = max(resume, stop)
        yield from sorted(ahead)


def _seams(text: str) -> Iterator[int]:
    """The text's ends, and places in between where a message starts. No secret lies across one from its name."""
    yield (position := 0)
    if len(text) > SHORTEST_PIECE:
        pattern = _JSON_SEAM if _JSON_START.match(text) else _TEXT_SEAM
        while seam := pattern.search(text, position + SHORTEST_PIECE):
            yield (position := seam.end())
    yield len(text)


def _string_around(text: str, start: int, position: int) -> tuple[int, int, str] | None:
    """The bounds and value of the string around a position, if the text from `start` to there is JSON."""
    tokens = _JSON_TOKENS.match(text, start, position)
    if not tokens or not text.startswith('"', tokens.end()):
        return None
    try:
        value, end = _read_json(text, tokens.end())
    except ValueError:
        return None
    return (tokens.end(), end, value) if _AFTER_STRING.match(text, end) else None


def _edited(text: str, start: int, end: int, edits: Iterable[Edit]) -> str | None:
    edited = io.StringIO()
    copied = start
    for first, last, new in edits:
        if first >= copied:
            edited.write(text[copied:first] + new)
            copied = last
    if copied == start:
        return None
    edited.write(text[copied:end])
    return edited.getvalue()
