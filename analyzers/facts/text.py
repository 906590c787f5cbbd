"""Words, stems and language: the one way in which any text is cut up."""

import re
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

from analyzers.lexicon.replies import COMMON, ENGLISH, FOREIGN, IRREGULAR_PAST

VAST = 200_000  # Characters. A longer text is searched for what is needed of it, and never taken apart whole.
DIGIT = re.compile(r"\d")

_OTHER_SIGN = re.compile(r"[^\x00-\x7f](?<!\w)")
_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_CODE_POINT = re.compile(r"\\u([0-9a-fA-F]{4})")
_ESCAPES = (("\\n", "\n"), ("\\t", "\t"), ("\\r", ""), ('\\"', '"'), ("\\'", "'"), ("\\/", "/"))
_SAMPLE = 240  # Characters enough to tell a language by.
_STEMMER = Stemmer.Stemmer("english")


def ends(text: str) -> str:
    """All of a text or, of a vast one, the two ends: what lies between is data that someone pasted."""
    if len(text) <= VAST:
        return text
    return f"{text[: VAST // 2].rpartition(' ')[0]}\n{text[-VAST // 2 :].partition(' ')[2]}"  # No value is cut in two.


def words(text: str) -> list[str]:
    # Several times as quick as a search for each word.
    plain = text if text.isascii() else _OTHER_SIGN.sub(" ", text)
    return plain.encode().translate(_SPACES).decode().split()


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """The words of a tool's or a field's name, in any style."""
    return tuple(word.lower() for word in _NAME_WORD.findall(name[:200]))


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    return str(_STEMMER.stemWord(IRREGULAR_PAST.get(word, word)))


@lru_cache(maxsize=4096)
def name_stems(name: str) -> tuple[str, ...]:
    return tuple(map(stem, name_words(name)))


def form_of(text: str) -> str:
    """A pattern for an id, and for any other that differs from it only in its digits."""
    return DIGIT.sub(r"\\d", re.escape(text))


def stems(lower: str) -> set[str]:
    """What a text is about."""
    return stems_of(words(lower))


def stems_of(listed: Iterable[str]) -> set[str]:
    return set(map(stem, set(listed) - COMMON))


def unescape(text: str) -> str:
    """Text as it was before JSON or Python quoted it."""
    if "\\" not in text:
        return text
    parts = text.split("\\\\")
    for escape, character in _ESCAPES:
        parts = [part.replace(escape, character) for part in parts]
    return "\\".join(_CODE_POINT.sub(lambda found: chr(int(found[1], 16)), part) for part in parts)


def is_english(lower: str, question: str = "") -> bool:
    """A few words that give no clue are taken to be in the language of the question that they answer."""
    sample = words(lower[:_SAMPLE])
    accented = 0 if lower.isascii() else sum(not word.isascii() for word in sample)
    english, foreign = len(ENGLISH.intersection(sample)), len(FOREIGN.intersection(sample))
    if not (english or foreign or accented):
        return not question or is_english(question.lower())
    return english > foreign and 3 * accented <= len(sample)
