"""Lists that were sent as one attribute a field, such as `llm.input_messages.0.message.role`."""

from functools import lru_cache
from typing import Any

from analyzers.traces.values import REDACTED

_WRAPPERS = {"message", "message_content", "tool_call", "document"}  # Levels that hold nothing of their own.
_LONGEST_KEY = 150  # Real keys have under 100 characters. This also bounds the depth, and the cache's size.


def unflatten(attributes: dict[str, Any], prefix: str) -> list[Any]:
    """Indices only give the order, so a huge one costs nothing."""
    root: dict[Any, Any] = {}
    nested = False
    for key, value in attributes.items():
        if key.startswith(prefix) and len(key) <= _LONGEST_KEY and value != REDACTED:
            parents, leaf = _path(key[len(prefix) :])
            nested = nested or len(parents) > 1
            level = root
            for name in parents:
                level = level.setdefault(name, _Level())
                if type(level) is not _Level:
                    break
            else:
                level[leaf] = value
    items = [root[index] for index in sorted(key for key in root if type(key) is int)]
    return [_with_lists(item) for item in items] if nested else items


class _Level(dict[Any, Any]):
    """Made here, unlike a dictionary that came as a value and must not be written to."""


@lru_cache(maxsize=4096)
def _path(key: str) -> tuple[tuple[str | int, ...], str | int]:
    *parents, leaf = (int(name) if name.isdecimal() else name for name in key.split("."))
    return tuple(name for name in parents if name not in _WRAPPERS), leaf


def _with_lists(value: Any) -> Any:
    if type(value) is not _Level:
        return value
    if all(type(key) is int for key in value):
        return [_with_lists(value[index]) for index in sorted(value)]
    return {str(key): _with_lists(item) for key, item in value.items()}
