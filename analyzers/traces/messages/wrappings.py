"""Messages that a framework has wrapped in classes of its own, as plain ones with a role."""

from typing import Any

from analyzers.traces.messages.parts import ROLES
from analyzers.traces.values import as_dict, as_list, as_name, parsed

_AUTOGEN_SPEECH = ("TextMessage", "MultiModalMessage", "StructuredMessage", "StopMessage")
# These repeat what another message says, or only tell of the team's own workings.
_AUTOGEN_ECHOES = ("ToolCallSummary", "Handoff", "Thought", "ModelClientStreaming", "SelectSpeaker", "UserInput")
_NOTHING = {"type": "reasoning"}


def unwrapped(raw: dict[str, Any]) -> dict[str, Any]:
    if "role" not in raw:
        return _out_of_autogen(raw) if "source" in raw and "type" in raw else _out_of_langchain(raw)
    if isinstance(raw.get("function"), list):  # AutoGen's results, as OpenInference writes them.
        return _results(raw["function"])
    return raw


def _out_of_langchain(raw: dict[str, Any]) -> dict[str, Any]:
    kind = raw.get("type")
    if kind == "constructor":
        kind = as_name(as_list(raw.get("id"))[-1:] and raw["id"][-1]).lower()
        raw = as_dict(raw.get("kwargs"))
    if isinstance(kind, str) and (role := kind.lower().removesuffix("chunk").removesuffix("message")) in ROLES:
        return {"role": role, **(as_dict(raw.get("data")) or raw)}
    return raw


def _out_of_autogen(raw: dict[str, Any]) -> dict[str, Any]:
    kind, content = as_name(raw["type"]), raw.get("content")
    plain = {"name": raw["source"], "usage": raw.get("models_usage"), "created_at": raw.get("created_at")}
    if kind == "ToolCallRequestEvent":
        return {**plain, "role": "assistant", "tool_calls": content}
    if kind == "ToolCallExecutionEvent":
        return _results(content, created_at=plain["created_at"])
    if raw["source"] == "user" or kind.startswith(_AUTOGEN_SPEECH):
        return {**plain, "role": "user" if raw["source"] == "user" else "assistant", "parts": content}
    return _NOTHING if kind.startswith(_AUTOGEN_ECHOES) else _out_of_langchain(raw)


def _results(results: Any, **shared: Any) -> dict[str, Any]:
    parts = [{**shared, **as_dict(parsed(result)), "type": "tool_result"} for result in as_list(results)]
    return {"role": "tool", "parts": parts or None}
