"""Notices results that are made only of pieces already seen: shifted pages and reshuffled search hits."""

import re

from analyzers.evidence.calls.arguments import Arguments
from analyzers.evidence.progress import noise

_EDGE = 4  # Pieces at each end that may be a heading, a footer or half a line.
_FEWEST = 3  # Distinct pieces that a result needs before its overlap means anything.
_PAGES_KEPT = 60_000  # Characters of earlier pages that a new one is held against: a long source file.
_HITS_KEPT = 15_000  # A search is reworded soon or not at all.
_BRACKETS = str.maketrans("{}[]", "\n" * 4)
_NUMBERS = re.compile(r"\d+")


class SeenPieces:
    def __init__(self) -> None:
        self._first_seen: dict[str, int] = {}
        self._headings: set[str] = set()
        self._bodies: set[tuple[str, ...]] = set()
        self._text = ""
        self._unread: list[tuple[int, str, Arguments]] = []

    def add(self, index: int, result: str, arguments: Arguments) -> int | None:
        """Remember a result. If it holds nothing new, give the earliest call that it overlaps."""
        origin = None
        if noise.is_mostly_in(result, self._text):  # Most results are plainly new, and are never cut into pieces.
            for earlier, text, asked in self._unread:
                self._remember(earlier, _pieces(text, asked))
            self._unread.clear()
            pieces = _pieces(result, arguments)
            old = [piece for piece in pieces if piece in self._first_seen]
            origin = min(self._first_seen[piece] for piece in old) if self._is_stale(pieces, old) else None
            self._remember(index, pieces)
        else:
            self._unread.append((index, result, arguments))
        self._text = (self._text + result)[-(_HITS_KEPT if arguments.is_search else _PAGES_KEPT) :]
        return origin

    def _remember(self, index: int, pieces: list[str]) -> None:
        self._first_seen.update({piece: index for piece in pieces if piece not in self._first_seen})
        self._headings.update(map(_shape, _edges(pieces)))
        self._bodies.add(tuple(pieces[_EDGE:-_EDGE]))

    def _is_stale(self, pieces: list[str], old: list[str]) -> bool:
        if len(pieces) - len(old) > 2 * _EDGE or len(set(old)) < max(_FEWEST, 2 * (len(pieces) - len(old))):
            return False
        # A page may begin or end in the middle of a line.
        new = [piece for piece in pieces if piece not in self._first_seen and piece not in self._text]
        rows = set(map(_shape, _edges(old)))
        are_headings = all(
            piece in _edges(pieces) and _shape(piece) in self._headings and _shape(piece) not in rows for piece in new
        )
        # The same body under another heading is a form filled in for another item, not a page that moved.
        return not new or (are_headings and tuple(pieces[_EDGE:-_EDGE]) not in self._bodies)


def _edges(pieces: list[str]) -> list[str]:
    return pieces[:_EDGE] + pieces[-_EDGE:]


def _shape(piece: str) -> str:
    return _NUMBERS.sub("", piece)


def _pieces(result: str, arguments: Arguments) -> list[str]:
    """Lines, records or, in running text, sentences."""
    text = (noise.gist(result, arguments.values(), is_search=True) if arguments.is_search else result).replace(
        "\\n", "\n"
    )
    if text.startswith(("[", "{")):
        # Text inside JSON has its first line stuck to its key.
        text = (text.replace('": "', "\n") if "\\n" in result else text).translate(_BRACKETS)
    lines = text.split("\n") if "\n" in text else text.split(". ")
    return [piece for line in lines if len(piece := line.strip(" ,\"'")) > 1]
