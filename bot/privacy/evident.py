"""Secrets that their shape or their name gives away."""

import re2

from bot.privacy import labelled, shapes
from bot.privacy.found import Found, placeholder
from bot.privacy.rewriting import Edit, Search

# RE2 reads a text once however many patterns there are, which is what keeps clean text cheap.
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_OPTIONS.longest_match = _OPTIONS.never_capture = True
_OPTIONS.log_errors = False
_HINTS = re2.compile("|".join([*shapes.HINTS, *labelled.HINTS]).encode(), _OPTIONS)


class Evident:
    """Replaces them, and remembers them."""

    def __init__(self, salt: bytes) -> None:
        self._salt = salt
        self.secrets: set[str] = set()

    def hints(self, window: str) -> Search:
        data = window.encode("ascii", "replace")  # A byte for each character, so that positions agree.
        return lambda position: hint.start() if (hint := _HINTS.search(data, position)) else None

    def at_hint(self, text: str, position: int) -> list[Edit]:
        return self._edits(shapes.secret_at(text, position) or labelled.secrets_at(text, position))

    def after_string(self, text: str, start: int, end: int) -> list[Edit]:
        return self._edits(labelled.secrets_after_key(text, start, end))

    def _edits(self, secrets: list[Found]) -> list[Edit]:
        edits = []
        for start, end, secret, quote in secrets:
            self.secrets.add(secret)
            edits.append((start, end, quote + placeholder(secret, self._salt) + quote))
        return edits
