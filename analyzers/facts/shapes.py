"""A tool's result out of its envelopes, and as data, in whichever notation it came."""

import re
from functools import lru_cache
from typing import Any

from analyzers.facts.text import VAST
from analyzers.traces.payloads import out_of_mcp
from analyzers.traces.values import as_list, parsed, parsed_repr

BRIEF = 400  # Characters. A receipt or a status report is no longer.

_WRAPPERS = 5  # A tool behind a gateway behind a client.
_LONGEST_LITERAL = 5000  # Python's parser is slow, and a longer literal is data that no check needs decoded.
_MOST_FIELDS = 20_000
_FIELD = re.compile(r"([A-Za-z_]\w*)(?:: |=)(.*)")
_TABLE = re.compile(r".*+\n[ \t\r|+:=-]{3,}+(?:\n|$)")
_ROW_COUNT = re.compile(r"\(\d+ rows?\)")
_LIST_INDEX = re.compile(r"(?:\.\d+)+$")
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}


def unwrap(text: str) -> tuple[str, bool]:
    """The text inside MCP's blocks of content, and whether any envelope marked it as an error."""
    flagged = False
    for _ in range(_WRAPPERS):
        text = text.strip()
        if opened := out_of_mcp(text):
            text, flagged = opened[0], flagged or opened[1]
        elif text.startswith("```json"):
            text = text.removeprefix("```json").removesuffix("```")
        else:
            break
    return text, flagged


def decode(text: str) -> dict[str, Any] | list[Any] | None:
    """JSON, a Python literal, a table with a ruled heading, or a few lines of fields."""
    if len(text) > VAST and _is_a_data_set(text):
        return None
    if text.startswith(("{", "[")):
        data = parsed_repr(text) if len(text) < _LONGEST_LITERAL else parsed(text)
        return data if isinstance(data, dict | list) else None
    if _TABLE.match(text):
        lines = text.split("\n")
        names, *rows = ([cell.strip() for cell in line.strip("| ").split("|")] for line in (lines[0], *lines[2:]))
        return [dict(zip(names, row, strict=False)) for row in rows if not _ROW_COUNT.fullmatch(row[0])]
    fields = [_FIELD.fullmatch(line) for line in text.split("\n")] if len(text) <= BRIEF else []
    if len(fields) > 1 and all(fields):
        return {field[1]: _CONSTANTS.get(field[2].lower(), field[2]) for field in fields if field}
    return None


def _is_a_data_set(text: str) -> bool:
    """Records take twenty times their size once decoded. An object around one long output does not."""
    return not text.startswith("{") or text.count('":') - text.count('\\":') > _MOST_FIELDS


def records_in(data: Any) -> list[Any]:
    """The items of a list, or of an object around one list."""
    lists = [item for item in data.values() if isinstance(item, list)] if isinstance(data, dict) else [as_list(data)]
    return lists[0] if len(lists) == 1 else []


def fields_of(data: dict[Any, Any]) -> dict[str, Any]:
    """With the keys in one spelling."""
    return {key.lower().replace("_", ""): item for key, item in data.items() if isinstance(key, str)}


def flatten(data: Any) -> dict[str, str]:
    """Each scalar as text, by its path, such as `filter.status` or `to.0`."""
    flat, waiting = {}, [("", data)]
    for path, value in waiting:
        if type(value) is str:
            flat[path] = value
        elif isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [(f"{path}.{key}" if path else str(key), item) for key, item in items]
        elif value is not None:
            # Python refuses to print a huge integer in decimal.
            flat[path] = hex(value) if isinstance(value, int) and value.bit_length() > 256 else str(value)
    return flat


@lru_cache(maxsize=4096)
def field_of(path: str) -> str:
    """The name of the field at a path."""
    return _LIST_INDEX.sub("", path).rpartition(".")[2] if "." in path else path
