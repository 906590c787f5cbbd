"""A call's arguments in a form that can be compared."""

import re
from collections.abc import Iterable
from typing import Any

from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

Arguments = dict[str, str]  # Each scalar by its path, whose last part is its own name.

# A model's commentary and one-off keys change from call to call and ask for nothing different.
_ASIDES = frozenset(("thought", "thinking", "reasoning", "reflection", "rationale", "explanation", "idempotency_key"))
_SEARCH = re.compile(
    r"(?:^|[._])(?:q|quer(?:y|ies)|search\w*|key_?words?|terms?|pattern|question|topic|sql)(?:\.\d+)?$"
)
_PAYLOAD = re.compile(r"(?:^|[._])(?:body|text|message|content|subject|title|comment|note|patch|diff)$")
_POSITION = re.compile(r"[._](?:offset|start|end|(?:start|end)?lines?|range|skip|page|limit|from|to)(?:$|[._])")
_PAUSE = re.compile(r"(?:^|[._])(?:seconds|secs?|ms|milliseconds|minutes|duration|delay|time)$")
_SLEEP = re.compile(r"\b(?:sleep|wait)[ (]+\d")
_SQL_WRITE = re.compile(
    r"\s*(?:insert into|update \S+ set|delete from|(?:create|alter|drop) (?:\w+ ){0,2}(?:table|index|view|schema)|truncate table)\b",
    re.IGNORECASE,
)
_SQL_READ = re.compile(r"\bselect\s.{1,500}?\bfrom\s", re.DOTALL)
_SQL_LITERAL = re.compile(r"'[^']*'")
_PROSE = re.compile(r"[\w'’,.?]+(?: [\w'’,.?]+){2,} ?")
_WORD = re.compile(r"[^\W_]+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?")
_NUMBER_IN_COMMAND = re.compile(r"[ +]['\"-]?\d+(?:[, ]|$)")
_ALIKE = 60  # Percent. Below it, two inputs are different things and not two spellings.
_LONGEST_COMMAND = 200  # Longer text is something written, not something asked for.


def flatten(arguments: Any) -> Arguments:
    flat, waiting = {}, [("", arguments)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [(f"{path}.{key}".lower(), item) for key, item in value.items()]
        elif isinstance(value, list):
            waiting += [(f"{path}.{place}", item) for place, item in enumerate(value)]
        elif value is not None:
            flat[path] = hex(value) if isinstance(value, int) and value.bit_length() > 256 else str(value)
    return {path: value for path, value in flat.items() if path[1:] not in _ASIDES} or flat


def words(texts: Iterable[str]) -> list[str]:
    return _WORD.findall(" ".join(texts))


def is_thought(arguments: Arguments) -> bool:
    return bool(arguments) and all(path[1:] in _ASIDES for path in arguments)


def is_search(arguments: Arguments) -> bool:
    return any(_SEARCH.search(path) and not _SQL_WRITE.match(value) for path, value in arguments.items())


def is_sql_write(arguments: Arguments) -> bool:
    return any(map(_SQL_WRITE.match, arguments.values()))


def asks_another_question_in_sql(before: Arguments, after: Arguments) -> bool:
    """Whether a query names other tables or columns, and does not look for the same literal value."""
    old, new = (" ".join(arguments.values()).lower() for arguments in (before, after))
    if not _SQL_READ.search(new):
        return False
    sought = [set(words(_SQL_LITERAL.findall(query))) for query in (old, new)]
    names = [set(words([_SQL_LITERAL.sub("", query)])) for query in (old, new)]
    return not sought[0] & sought[1] and bool(names[0] - names[1] and names[1] - names[0])


def is_prose(value: str) -> bool:
    return bool(_PROSE.fullmatch(value[:_LONGEST_COMMAND]))


def is_pause(arguments: Arguments) -> bool:
    if len(arguments) == 1 and _PAUSE.search(next(iter(arguments))):
        return next(iter(arguments.values())).replace(".", "").isdigit()
    return any(_SLEEP.search(value) for value in arguments.values() if len(value) < _LONGEST_COMMAND)


def has_payload(arguments: Arguments) -> bool:
    """Whether the call hands over text to be written or sent."""
    return not is_search(arguments) and any(
        "\n" in value or len(value) > _LONGEST_COMMAND or (" " in value and _PAYLOAD.search(path))
        for path, value in arguments.items()
    )


def is_position(path: str, arguments: Arguments) -> bool:
    return arguments.get(path, "0").isdigit() and bool(_POSITION.search(path))


def may_page(arguments: Arguments) -> bool:
    """Whether the call names a place in something longer, in an argument of its own or inside a command."""
    return any(
        is_position(path, arguments) or _NUMBER_IN_COMMAND.search(value[:_LONGEST_COMMAND])
        for path, value in arguments.items()
    )


def are_alike(before: Arguments, after: Arguments) -> bool:
    """Whether two calls ask for the same thing in other words or another shape."""
    paths = [path for path in changed(before, after) if not is_position(path, after)]
    old, new = (" ".join(arguments.get(path, "")[:_LONGEST_COMMAND] for path in paths) for arguments in (before, after))
    return (
        before.keys() != after.keys()
        or not paths
        or fuzz.token_set_ratio(old, new, processor=default_process) >= _ALIKE
    )


def changed(before: Arguments, after: Arguments) -> list[str]:
    """The paths that were added, dropped or given another value."""
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))


def moves_to_other_dates(before: Arguments, after: Arguments) -> bool:
    """Whether only dates changed, and to a period that the earlier call did not cover."""
    if not all(
        _DATE.search(before.get(path, "")) and _DATE.search(after.get(path, "")) for path in changed(before, after)
    ):
        return False
    old, new = (sorted(_DATE.findall(" ".join(arguments.values()))) for arguments in (before, after))
    return bool(old) and (new[0] >= old[-1] or new[-1] <= old[0])
