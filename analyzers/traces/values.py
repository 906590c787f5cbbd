"""Lenient conversions. Senders put anything anywhere, so a value of the wrong type reads as absent."""

import ast
import json
import math
import re
import warnings
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from analyzers.traces.limits import MAX_NESTING, MAX_VALUES_PER_BODY

_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
_WEB_ADDRESS = re.compile(r"https?://[^\s/<>|\x00-\x1f][^\s<>|\x00-\x1f]{0,2900}", re.IGNORECASE)
_LONGEST_REPR = 200_000  # Python's parser takes hundreds of bytes for each one that it reads.
REDACTED = "__REDACTED__"  # OpenInference's mark, which may also stand for one field of a value.
_WITHHELD = (REDACTED, "<REDACTED>", "[REDACTED]", "<elided>", "redacted-by-litellm")
_LAST_SECOND = 1e11  # The year 5138. A larger epoch number is in milliseconds or finer.
_LARGEST_COUNT = 2**40  # Sums of counts must still fit SQLite's integers.
_PYTHON_STRING = r"""(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
# What Python cannot parse stands in angle brackets. An enum's member has its value there.
_STRING_OR_OPAQUE = re.compile(rf"({_PYTHON_STRING})|<[\w.]++: ({_PYTHON_STRING})>|<[^<>]*+>")


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_name(value: object) -> str:
    """A name or an id, which some senders write as a number."""
    return value if isinstance(value, str) else str(value) if type(value) is int else ""


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def as_number(value: Any) -> float | None:
    if value is None or isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_count(value: object) -> int | None:
    number = value if type(value) is int else as_number(value)
    return int(number) if number is not None and 0 <= number < _LARGEST_COUNT else None


def as_time(value: object) -> float | None:
    """Seconds since the epoch, from ISO 8601 (UTC if it has no zone) or an epoch number in any usual unit."""
    number = as_number(value)
    if number is None and isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value.strip().upper().removesuffix(" UTC"))
        except ValueError:
            return None
        number = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if number is None or number < 0:
        return None
    for unit in (1, 1e3, 1e6, 1e9):
        if number / unit < _LAST_SECOND:
            return number / unit
    return None


def shown(value: Any) -> Any:
    """None for what an instrumentation writes in place of content that it hides."""
    return None if value in _WITHHELD else value


def first(mapping: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first key that has one."""
    for key in keys:
        if (value := mapping.get(key)) is not None:
            return value
    return None


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys, looking inside JSON text on the way."""
    for key in path:
        value = as_dict(parsed(value)).get(key)
    return value


def parsed(value: Any) -> Any:
    """The object, list or string that some text spells in JSON. Anything else comes back as it is."""
    if not isinstance(value, str) or not value[:20].lstrip().startswith(("{", "[", '"')):
        return value
    if len(value) > MAX_VALUES_PER_BODY and count_json_values(value) > MAX_VALUES_PER_BODY:
        return value
    try:
        result = msgspec.json.decode(value)
    except (ValueError, RecursionError):
        try:
            result = storable(json.loads(value))  # Python writes NaN and lone surrogates, which msgspec refuses.
        except (ValueError, RecursionError):
            return value
    return value if value.count("{") + value.count("[") > MAX_NESTING and is_too_deep(result) else result


def parsed_repr(value: Any) -> Any:
    """Like `parsed`, for senders that may write a Python dictionary or list with `str`."""
    value = parsed(value)
    if not isinstance(value, str) or not value.startswith(("{'", "[{'")):
        return value
    return _from_python(value, ast.literal_eval) or value


def parsed_object(text: Any) -> dict[str, Any] | None:
    """From a `repr` such as `Message(role=<Role.USER: 'user'>, parts=(...))`, each object as a dictionary."""
    if not isinstance(text, str) or len(text) > _LONGEST_REPR:
        return None
    fields = _from_python(_STRING_OR_OPAQUE.sub(lambda match: match[1] or match[2] or "None", text), _fields)
    return fields if isinstance(fields, dict) else None


def _from_python(source: str, evaluate: Callable[[ast.expr], Any]) -> Any:
    """Nothing is run. None if it cannot be parsed."""
    if len(source) > _LONGEST_REPR:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return parsed(as_text(storable(evaluate(ast.parse(source, mode="eval").body))))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def _fields(node: ast.expr | None) -> Any:
    if isinstance(node, ast.Call):
        return {keyword.arg: _fields(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.Dict):
        return {str(_fields(key)): _fields(value) for key, value in zip(node.keys, node.values, strict=True)}
    if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        return [_fields(item) for item in node.elts]
    return ast.literal_eval(node) if isinstance(node, (ast.Constant, ast.UnaryOp)) else None


def count_json_values(text: str) -> int:
    """At least the number of values in JSON text, without parsing it. Close only where it nears the limit."""
    if len(text) <= MAX_VALUES_PER_BODY:
        return len(text)
    count = sum(map(text.count, "{[,"))
    if count > MAX_VALUES_PER_BODY:
        text = _STRING.sub("", text, count=MAX_VALUES_PER_BODY)
        count = sum(map(text.count, "{[,"))
    return count


def is_too_deep(value: object) -> bool:
    level = [value] if isinstance(value, (dict, list)) else []
    for _ in range(MAX_NESTING):
        if not level:
            return False
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def storable(value: Any) -> Any:
    """A copy without what MessagePack and SQLite refuse: lone surrogates, and integers beyond 64 bits."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, msgspec.Struct):
        return type(value)(*map(storable, msgspec.structs.astuple(value)))
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return str(value)
    return value


def web_address(value: object) -> str:
    """The value, if it is an http or https address."""
    return value if isinstance(value, str) and _WEB_ADDRESS.fullmatch(value) else ""
