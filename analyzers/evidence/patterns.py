"""Builds regular expressions and word lists."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled on first use: compiling them all would take most of the start-up time, and a run needs few."""
    return cast(re.Pattern[str], _Lazy(pattern, flags))


def any_of(phrases: str) -> str:
    """A pattern for whole phrases, which are given as patterns between semicolons."""
    return rf"\b(?:{'|'.join(' '.join(phrase.split()) for phrase in phrases.split(';'))})\b"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
