"""What the migrations cannot say in SQL. It works on plain MessagePack, whatever the structs have become since."""

import re
from typing import Any

import msgspec

from analyzers.facts.errors import read_error


def with_safe_errors(stored: bytes) -> bytes:
    """Cut each error that a finding quotes down to its safe part. Members still get the whole, in `private`."""
    try:
        return msgspec.msgpack.encode(_reworded(msgspec.msgpack.decode(stored)))
    except msgspec.DecodeError:
        return stored


def field_of(stored: bytes, name: str) -> Any:
    return msgspec.msgpack.decode(stored).get(name)


def _reworded(value: Any) -> Any:
    if isinstance(value, list):
        return [_reworded(item) for item in value]
    if not isinstance(value, dict) or value.get("check") == "ungrounded-value":
        return value
    new = {
        key: _safe(item) if key in ("headline", "summary", "fixes", "fix") else _reworded(item)
        for key, item in value.items()
    }
    if "private" in value and new["summary"] != value["summary"]:
        new["private"] = [value["summary"], *value["private"]]
    return new


def _safe(text: Any) -> Any:
    if isinstance(text, list):
        return [_safe(line) for line in text]
    return (
        re.sub("“([^“”]*)”", lambda quoted: f"“{read_error(quoted[1]).safe or '…'}”", text)
        if isinstance(text, str)
        else text
    )
