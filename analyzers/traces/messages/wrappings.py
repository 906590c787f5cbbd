"""Messages that a framework has wrapped in classes of its own, as plain ones with a role."""

from typing import Any

from analyzers.traces.messages.entry import ROLES
from analyzers.traces.values import as_dict, as_list, as_name, parsed

_AUTOGEN_SPEECH = ("TextMessage", "MultiModalMessage", "StructuredMessage", "StopMessage")
# These repeat what another message says, or only tell of the team's own workings.
_AUTOGEN_ECHOES = ("ToolCallSummary", "Handoff", "Thought", "ModelClientStreaming", "SelectSpeaker", "UserInput")
_NOTHING = {"type": "reasoning"}


def unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    if "role" not in message:
        return _out_of_autogen(message) if "source" in message and "type" in message else _out_of_langchain(message)
    if isinstance(message.get("function"), list):  # AutoGen's results, as OpenInference writes them.
        return _results(message["function"])
    return message


def _out_of_langchain(message: dict[str, Any]) -> dict[str, Any]:
    kind = message.get("type")
    if kind == "constructor":
        kind = as_name(as_list(message.get("id"))[-1:] and message["id"][-1]).lower()
        message = as_dict(message.get("kwargs"))
    if isinstance(kind, str) and (role := kind.lower().removesuffix("chunk").removesuffix("message")) in ROLES:
        return {"role": role, **(as_dict(message.get("data")) or message)}
    return message


def _out_of_autogen(message: dict[str, Any]) -> dict[str, Any]:
    kind, content = as_name(message["type"]), message.get("content")
    plain = {"name": message["source"], "usage": message.get("models_usage"), "created_at": message.get("created_at")}
    if kind == "ToolCallRequestEvent":
        return {**plain, "role": "assistant", "tool_calls": content}
    if kind == "ToolCallExecutionEvent":
        return _results(content, created_at=plain["created_at"])
    if message["source"] == "user" or kind.startswith(_AUTOGEN_SPEECH):
        return {**plain, "role": "user" if message["source"] == "user" else "assistant", "parts": content}
    return _NOTHING if kind.startswith(_AUTOGEN_ECHOES) else _out_of_langchain(message)


def _results(results: Any, **shared: Any) -> dict[str, Any]:
    parts = [{**shared, **as_dict(parsed(result)), "type": "tool_result"} for result in as_list(results)]
    return {"role": "tool", "parts": parts or None}
