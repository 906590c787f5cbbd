"""Notices results that are made only of pieces already seen: shifted pages and reshuffled search hits."""

import re

_EDGE = 2  # Pieces at each end that may be a heading, a footer or half a line.
_FEWEST = 3  # Distinct pieces that a result needs before its overlap means anything.
_NUMBERS = re.compile(r"\d+")


class SeenPieces:
    def __init__(self) -> None:
        self._first_seen: dict[str, int] = {}
        self._frames: set[str] = set()
        self._bodies: set[tuple[str, ...]] = set()

    def add(self, index: int, result: str) -> int | None:
        """Remember a result. If it holds nothing new, give the earliest call that it overlaps."""
        pieces = _pieces(result)
        seen = self._first_seen
        body = tuple(piece for piece in pieces if piece in seen)
        edges = pieces[:_EDGE] + pieces[-_EDGE:]
        unseen = [piece for piece in pieces if piece not in seen]
        # The same body under another heading is a form filled in for another item, not a page that moved.
        stale = (
            len(set(body)) >= max(_FEWEST, 2 * len(unseen))
            and (not unseen or tuple(pieces[_EDGE:-_EDGE]) not in self._bodies)
            and all(piece in edges and _NUMBERS.sub("", piece) in self._frames for piece in unseen)
            and self._are_headings(unseen, body)
        )
        origin = min(seen[piece] for piece in body) if stale else None
        seen.update(dict.fromkeys(unseen, index))
        self._frames.update(_NUMBERS.sub("", piece) for piece in edges)
        self._bodies.add(tuple(pieces[_EDGE:-_EDGE]))
        return origin

    @staticmethod
    def _are_headings(unseen: list[str], body: tuple[str, ...]) -> bool:
        """A new piece that is shaped like its neighbour in the body is one more row."""
        rows = {_NUMBERS.sub("", piece) for piece in body[:_EDGE] + body[-_EDGE:]}
        return not any(_NUMBERS.sub("", piece) in rows for piece in unseen)


def _pieces(result: str) -> list[str]:
    text = result.replace("\\n", "\n")
    if text.startswith(("[", "{")):
        for mark in ("{", "}", "[", "]", '": "'):
            text = text.replace(mark, "\n" if len(mark) == 1 or "\\n" in result else mark)
    return [piece for line in text.split("\n") if len(piece := line.strip(" ,\"'")) > 1]
