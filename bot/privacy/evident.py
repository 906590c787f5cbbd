"""Secrets that their shape, their name or their look gives away."""

import re2

from bot.privacy import labelled, shapes, unnamed
from bot.privacy.rewriting import Edit, Search
from bot.privacy.values import Found, is_distinctive, placeholder

# RE2 reads a text once however many patterns there are, which is what keeps clean text cheap.
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 32 << 20  # Taken as needed. With too little for its automaton, RE2 is hundreds of times slower.
_OPTIONS.log_errors = False
_HINTS = re2.compile("|".join([*shapes.HINTS, *labelled.HINTS, unnamed.HINT]).encode(), _OPTIONS)


class Evident:
    """Replaces them, and remembers them. A random word is left for later, as the run may yet show it to be an id."""

    def __init__(self, salt: bytes) -> None:
        self._salt = salt
        self._secrets: set[str] = set()
        self._random_words: set[str] = set()
        self._ids: set[str] = set()

    def sought_elsewhere(self) -> list[str]:
        return [*filter(is_distinctive, self._secrets), *self._random_words - self._ids]

    def hints(self, window: str) -> Search:
        data = _utf8(window)
        characters = offset = 0

        def search(position: int) -> int | None:
            nonlocal characters, offset
            characters, offset = position, offset + len(_utf8(window[characters:position]))
            hint = _HINTS.search(data, offset)
            return position + len(data[offset : hint.start()].decode(errors="surrogatepass")) if hint else None

        return search

    def at_hint(self, text: str, position: int) -> list[Edit]:
        secrets = shapes.secret_at(text, position) or labelled.secrets_at(text, position)
        # A word that is a whole text is the value of some field, and is judged beside that field's name.
        if not secrets and (word := unnamed.random_word_at(text, position)) and word[1] != text:
            self._note(word[1], text, word.start(1))
        return self._edits(secrets)

    def after_string(self, text: str, start: int, end: int) -> list[Edit]:
        is_field = text.endswith((":", ": "), 0, start) and end - start <= unnamed.LONGEST + 2
        if is_field and unnamed.is_random(word := text[start + 1 : end - 1]):
            self._note(word, text, start)
        return self._edits(labelled.secrets_after_key(text, start, end))

    def _note(self, word: str, text: str, position: int) -> None:
        (self._ids if unnamed.is_named_as_id(text, position) else self._random_words).add(word)

    def _edits(self, secrets: list[Found]) -> list[Edit]:
        edits = []
        for start, end, secret, quote in secrets:
            self._secrets.add(secret)
            edits.append((start, end, quote + placeholder(secret, self._salt) + quote))
        return edits


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
