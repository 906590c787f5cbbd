"""Every word that the checks know, as data. Text is matched in lower case unless an entry says otherwise.

Each entry carries a text that it must match and one that it must not, and a test holds it to both.
"""

import re
from typing import NamedTuple


class Term(NamedTuple):
    matcher: re.Pattern[str] | frozenset[str]
    like: str
    unlike: str


TERMS: list[Term] = []


def pattern(*alternatives: str, like: str, unlike: str) -> re.Pattern[str]:
    TERMS.append(Term(compiled := re.compile("|".join(alternatives)), like, unlike))
    return compiled


def phrases(listed: str, *, like: str, unlike: str) -> re.Pattern[str]:
    return pattern(rf"\b{one_of(listed)}(?!\w)", like=like, unlike=unlike)


def words(listed: str, *, like: str, unlike: str) -> frozenset[str]:
    TERMS.append(Term(found := frozenset(listed.split()), like, unlike))
    return found


def one_of(listed: str) -> str:
    """A group of the patterns that are listed between semicolons."""
    return f"(?:{'|'.join(' '.join(phrase.split()) for phrase in listed.split(';'))})"
