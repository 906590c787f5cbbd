"""Secrets that are already known, where nothing marks them.

Each is sought by its longest word, so the time taken does not depend on how many there are.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from bot.privacy.rewriting import Edit, Search
from bot.privacy.values import SHORTEST_DISTINCTIVE, placeholder

ESCAPE_LEVELS = 4

_ESCAPE = r"\\[nrt]", r"\\u[0-9a-fA-F]{4}", "%[0-9A-F]{2}"
_ESCAPES = [re.compile(escape.encode()) for escape in _ESCAPE]
_WORD_EDGE = re.compile("(?<![A-Za-z0-9])|(?![A-Za-z0-9])|" + "|".join(f"(?<={escape})" for escape in _ESCAPE))
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_WORD = re.compile("[^ ]+")
_SYMBOLS = re.compile(f"(?=([^A-Za-z0-9].{{{SHORTEST_DISTINCTIVE - 1}}}))", re.DOTALL)
_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9_.-]+")


class Recurring:
    def __init__(self, secrets: Iterable[str], salt: bytes) -> None:
        self._salt = salt
        self._secrets = {spelling: secret for secret in secrets for spelling in _spellings(secret)}
        self._lengths = sorted(set(map(len, self._secrets)), reverse=True)
        self._offsets: dict[str, tuple[int, ...]] = {}  # For each longest word, where it stands in its secrets.
        self._wordless: set[str] = set()  # How those begin that have no ASCII letter or digit.
        for spelling in self._secrets:
            if spelling.isascii() and spelling.isalnum():
                self._note(spelling, 0)
            elif word := max(_WORD.finditer(_words(spelling)), key=lambda word: len(word[0]), default=None):
                self._note(word[0], word.start())
            else:
                self._wordless.add(spelling[:SHORTEST_DISTINCTIVE])

    def hints(self, window: str) -> Search:
        words = _words(window)
        symbols = _SYMBOLS.finditer(window) if self._wordless else ()
        starts = [found.start() for found in symbols if found[1] in self._wordless]
        if known := self._offsets.keys() & words.split():
            found = (word for word in _WORD.finditer(words) if word[0] in known)
            starts += (word.start() - offset for word in found for offset in self._offsets[word[0]])
        places: list[int | None] = [*(starts := sorted(starts)), None]
        return lambda position: places[bisect_left(starts, position)]

    def at_hint(self, text: str, position: int) -> list[Edit]:
        for length in self._lengths if _WORD_EDGE.match(text, position) else ():
            spelling = text[position : position + length]
            if spelling in self._secrets and _WORD_EDGE.match(text, end := position + len(spelling)):
                return [(position, end, placeholder(self._secrets[spelling], self._salt))]
        return []

    def after_string(self, text: str, start: int, end: int) -> list[Edit]:
        return []

    def _note(self, word: str, offset: int) -> None:
        if offset not in (offsets := self._offsets.get(word, ())):
            self._offsets[word] = (*offsets, offset)


def _words(text: str) -> str:
    """The text with spaces in the place of its escapes, and of all else but ASCII letters and digits."""
    data = text.encode("ascii", "replace")
    for escape, width in zip(_ESCAPES, (2, 6, 3), strict=True):
        data = escape.sub(b" " * width, data)
    return data.translate(_ONLY_WORDS).decode()


def _spellings(secret: str) -> list[str]:
    if _NEVER_ESCAPED.fullmatch(secret):
        return [secret]
    spellings = [secret, quote(secret, safe="", errors="replace"), quote_plus(secret, errors="replace")]
    for ascii_only in (True, False):
        escaped = secret
        for _ in range(ESCAPE_LEVELS):
            spellings.append(escaped := json.dumps(escaped, ensure_ascii=ascii_only)[1:-1])
    return spellings
