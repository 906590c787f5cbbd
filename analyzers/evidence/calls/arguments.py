"""A call's arguments in a form that can be compared, and what their shape says about the call."""

import re
from functools import lru_cache
from typing import Any

from analyzers.evidence import Evidence, once
from analyzers.evidence.text.patterns import any_of

LONGEST_COMMAND = 200  # Characters. Longer text is something written, not something asked for.

# A model's commentary and one-off keys change from call to call and ask for nothing different.
_ASIDES = frozenset(
    (".thought", ".thinking", ".reasoning", ".reflection", ".rationale", ".explanation", ".idempotency_key")
)
_ROLES = re.compile(
    r"[._](?:(?P<search>q|quer(?:y|ies)|search\w*|key_?words?|terms?|pattern|question|topic|sql)(?:\.\d+)?$"
    r"|(?P<payload>body|text|message|content|subject|title|comment|note)$"
    r"|(?P<edit>patch|diff|replacement|new(?:_(?:text|str|string|value|content|code))?)$"
    r"|(?P<command>command|cmd|script|code)$"
    r"|(?P<pause>seconds|secs?|ms|milliseconds|minutes|duration|delay|time)$"
    r"|(?P<position>offset|start|end|(?:start|end)?lines?|range|skip|page|limit|from|to)(?:$|[._]))"
)
_SLEEP = re.compile(r"(?:sleep|wait)[ (]+\d")
_SQL = any_of(
    r"\s*(?P<write>insert into|update \S+ set|delete from|truncate table"
    r"|(?:create|alter|drop) (?:\w+ ){0,2}(?:table|index|view))\b",
    r"\s*(?:select\s.{1,500}?\sfrom|with \w+ as|pragma|show (?:tables|columns|index|create))\b",
    flags=re.IGNORECASE | re.DOTALL,
)
_NUMBER_IN_COMMAND = re.compile(r"[ +]['\"-]?\d+(?:[, ]|$)")


class Arguments(dict[str, str]):
    """Each scalar by its path, such as `.filter.status`."""

    is_thought = False
    is_search = False
    is_pause = False
    is_sql = False
    is_sql_write = False
    runs_code = False
    has_payload = False  # It hands over text to be written, sent or run.
    may_page = False  # It names a place in something longer, in an argument of its own or inside a command.

    def is_position(self, path: str) -> bool:
        return _role(path) == "position" and self.get(path, "0").isdigit()

    def _notice(self, path: str, value: str) -> None:
        role = _role(path)
        if role == "command" and (not path.endswith("code") or "(" in value):  # A code can also be a coupon's.
            self.runs_code = True
        if " " in value and (sql := _SQL.match(value)):
            self.is_sql = True
            self.is_sql_write |= bool(sql["write"])
            self.is_search |= not sql["write"]
        elif role == "search":
            self.is_search = True
        elif len(value) > LONGEST_COMMAND or "\n" in value or role == "edit" or (role == "payload" and " " in value):
            self.has_payload = True
        elif role and value.replace(".", "").isdigit():
            self.may_page |= role == "position"
            self.is_pause |= role == "pause" and len(self) == 1
        elif " " in value or "(" in value:
            self.may_page |= bool(_NUMBER_IN_COMMAND.search(value))
            self.is_pause |= bool(_SLEEP.search(value))


def flatten(arguments: Any) -> Arguments:
    flat, waiting = Arguments(), [("", arguments)]
    for path, value in waiting:
        if isinstance(value, str):
            flat[path] = value
        elif isinstance(value, (dict, list)):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                waiting.append((f"{path}.{key}".lower(), item))
        elif value is not None:
            # Python refuses to print a huge integer in decimal.
            flat[path] = hex(value) if isinstance(value, int) and value.bit_length() > 256 else str(value)
    if not _ASIDES.isdisjoint(flat):
        flat.is_thought = _ASIDES.issuperset(flat)
        for path in () if flat.is_thought else _ASIDES.intersection(flat):
            del flat[path]
    for path, value in flat.items():
        flat._notice(path, value)
    if flat.is_search:
        flat.has_payload = False
    return flat


@lru_cache(maxsize=1024)
def _role(path: str) -> str | None:
    found = _ROLES.search(path[-LONGEST_COMMAND:])
    return found.lastgroup if found else None


def changed(before: Arguments, after: Arguments) -> list[str]:
    """The paths that were added, dropped or given another value."""
    return sorted({path for path, _ in before.items() ^ after.items()})


@once
def arguments_of(evidence: Evidence) -> list[Arguments]:
    return [flatten(call.arguments) for call in evidence.calls]
