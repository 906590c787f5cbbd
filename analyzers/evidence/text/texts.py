"""Finds a value in many texts at once."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from string import ascii_lowercase, digits

from analyzers.evidence.text.patterns import any_of

_ESCAPE = any_of(r"\\u([0-9a-fA-F]{4})")
_TOKEN = any_of(r"[a-z]+|[0-9]+")
_KIND_OF_CHARACTER = dict.fromkeys(ascii_lowercase, "letter") | dict.fromkeys(digits, "digit")
_SEARCHES_WORTH_AN_INDEX = 150  # Indexing a text costs about as much as this many searches of it.
_MOST_NEAR_MISSES = 200  # Occurrences inside longer words or numbers to pass over before giving up.


def unescape(text: str) -> str:
    """Text with the escapes of JSON and Python strings undone, however deeply they were nested."""
    if "\\" not in text:
        return text
    if "\\u" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return text.replace("\\n", "\n").replace("\\t", " ").replace("\\r", "").replace("\\", "")


class Texts:
    """Texts in lower case, each with the position of the step that it belongs to, in order."""

    def __init__(self, pieces: Iterable[tuple[int, str]]) -> None:
        self.pieces = [(position, unescape(text).lower()) for position, text in pieces]
        self.text = "\n".join(text for _, text in self.pieces)
        self._starts = list(accumulate((len(text) + 1 for _, text in self.pieces), initial=0))
        self._searches = 0

    def first(self, needle: str, joiners: str = "") -> int | None:
        return next(self.positions(needle, joiners), None)

    def holds(self, needle: str, before: int) -> bool:
        position = self.first(needle)
        return position is not None and position < before

    def positions(self, needle: str, joiners: str = "") -> Iterator[int]:
        """Where a lower-case needle stands whole. `joiners` may not tie it to more digits, as "." does in 12.5."""
        offset, misses = self._earliest(needle), 0
        while needle and misses < _MOST_NEAR_MISSES and (offset := self.text.find(needle, offset)) >= 0:
            if self._is_whole(offset, offset + len(needle), joiners):
                index = bisect_right(self._starts, offset)
                yield self.pieces[index - 1][0]
                offset = self._starts[index]
            else:
                offset, misses = offset + 1, misses + 1

    def before(self, position: int) -> str:
        return self.text[: self._starts[bisect_right(self.pieces, position - 1, key=lambda piece: piece[0])]]

    def _is_whole(self, start: int, end: int, joiners: str) -> bool:
        text, kind = self.text, _KIND_OF_CHARACTER.get
        left, right = text[start - 1 : start], text[end : end + 1]
        if kind(left, 0) == kind(text[start]) or kind(right, 0) == kind(text[end - 1]):
            return False
        tied_left = start > 1 and left in joiners and text[start - 2].isdigit()
        return not (tied_left or (right in joiners and text[end + 1 : end + 2].isdigit()))

    def _earliest(self, needle: str) -> int:
        """An offset before which the needle cannot be, so that many searches do not take quadratic time."""
        self._searches += 1
        if self._searches < _SEARCHES_WORTH_AN_INDEX:
            return 0
        firsts = (self._index.get(token, len(self.text) + len(needle)) for token in _TOKEN.findall(needle))
        return max(0, max(firsts, default=0) - len(needle))

    @cached_property
    def _index(self) -> dict[str, int]:
        index: dict[str, int] = {}
        for token in _TOKEN.finditer(self.text):
            index.setdefault(token[0], token.start())
        return index
