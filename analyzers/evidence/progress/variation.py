"""How the arguments of two calls relate."""

import re
from collections.abc import Iterable

from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

from analyzers.evidence.calls.arguments import LONGEST_COMMAND, Arguments, changed

_ALIKE = 60  # Percent. Below it, two inputs are different things and not two spellings.
_WORD = re.compile(r"[^\W_]+")
_PUNCTUATION = "".join(char if char.isalnum() else " " for char in map(chr, range(128)))
_PROSE = re.compile(r"[\w'’,.?]+(?: [\w'’,.?]+){2,} ?")
_NAME = re.compile(r"[^\W\d][\w./-]*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?|\b1\d{9}(?=(?:\d{3})?\b)")  # Or epoch time.
_DIGITS = re.compile(r"\d+")
_SQL_LITERAL = re.compile(r"'[^']*'")


def words(texts: Iterable[str]) -> list[str]:
    text = " ".join(texts)
    return text.translate(_PUNCTUATION).split() if text.isascii() else _WORD.findall(text)  # Four times as quick.


def is_prose(value: str) -> bool:
    return bool(_PROSE.fullmatch(value[:LONGEST_COMMAND]))


def is_name(value: str) -> bool:
    return bool(_NAME.fullmatch(value))


def are_alike(before: Arguments, after: Arguments) -> bool:
    """Whether two calls ask for the same thing in other words or another shape."""
    if before.keys() != after.keys():
        return True
    paths = [path for path in changed(before, after) if not after.is_position(path)]
    old, new = (" ".join(arguments[path][:LONGEST_COMMAND] for path in paths) for arguments in (before, after))
    return not paths or fuzz.token_set_ratio(old, new, processor=default_process) >= _ALIKE


def is_respelling(before: Arguments, after: Arguments) -> bool:
    """Whether the values differ only in case, punctuation or something added to one of them."""
    for path in changed(before, after):
        old, new = (words([arguments.get(path, "")[:LONGEST_COMMAND].lower()]) for arguments in (before, after))
        if not (set(old) <= set(new) or set(new) <= set(old) or "".join(old) == "".join(new)):
            return False
    return True


def only_counts_on(before: Arguments, after: Arguments) -> bool:
    """Whether nothing changed but the numbers in names, as from web-1 to web-2."""
    return all(
        not after.is_position(path) and _DIGITS.sub("", before.get(path, "?")) == _DIGITS.sub("", after.get(path, "!"))
        for path in changed(before, after)
    ) and not _DATE.search(" ".join(after[path] for path in changed(before, after)))


def moves_to_other_dates(before: Arguments, after: Arguments) -> bool:
    """Whether only dates changed, and to a period that the earlier call did not cover."""
    for path in changed(before, after):
        if not (_DATE.search(before.get(path, "")) and _DATE.search(after.get(path, ""))):
            return False
    old, new = (sorted(_DATE.findall(" ".join(arguments.values()))) for arguments in (before, after))
    return bool(old) and (new[0] >= old[-1] or new[-1] <= old[0])


def asks_another_question_in_sql(before: Arguments, after: Arguments) -> bool:
    """Whether a query names other tables or columns, and does not look for the same literal value."""
    if not after.is_sql:
        return False
    old, new = (" ".join(arguments.values()).lower() for arguments in (before, after))
    sought = [set(words(_SQL_LITERAL.findall(query))) for query in (old, new)]
    names = [set(words([_SQL_LITERAL.sub("", query)])) for query in (old, new)]
    return not sought[0] & sought[1] and bool(names[0] - names[1] and names[1] - names[0])
