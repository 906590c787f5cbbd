"""Chat messages in any vendor's or framework's form, as one kind.

The forms differ in their keys far more than in their ideas, and frameworks mix them freely, so one reader takes all.
Whatever it does not understand leaves a message marked `unread`, so that it is never taken for silence.
"""

from typing import Any

from analyzers.run import Message
from analyzers.traces.messages.parts import (
    ROLES,
    ChatMessage,
    Part,
    Role,
    ToolRequest,
    is_call_or_result,
    listed_requests,
    read_part,
    result_message,
)
from analyzers.traces.values import as_dict, as_list, as_name, as_text, first, parsed, parsed_object, shown

__all__ = ["ROLES", "ChatMessage", "Role", "ToolRequest", "as_input", "read_messages", "text_of"]

_CONTENT_KEYS = ("content", "parts", "contents", "blocks", "text", "refusal")
_CONTAINER_KEYS = (
    *("messages", "choices", "generations", "contents", "candidates", "replies"),
    *("output", "message", "input", "prompt", "update", "outputs"),
)
_INSTRUCTION_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")

_AUTOGEN_SPEECH = ("TextMessage", "MultiModalMessage", "StructuredMessage", "StopMessage")
# These repeat what another message says, or only tell of the team's own workings.
_AUTOGEN_ECHOES = ("ToolCallSummary", "Handoff", "Thought", "ModelClientStreaming", "SelectSpeaker", "UserInput")
_NOTHING = {"type": "reasoning"}


def read_messages(value: Any, role: Role = "user") -> list[ChatMessage]:
    """From a message, a list of them, or a request or response that holds them. `role` is the default."""
    messages: list[ChatMessage] = []
    value = parsed(value)
    _read(value, role, messages)
    if isinstance(value, dict) and len(messages) == 1 and messages[0].unread and messages[0].raw is value:
        return messages if "role" in value or messages[0].text or messages[0].requests else []  # No message at all.
    return messages


def as_input(messages: list[ChatMessage]) -> list[Message]:
    """As a Run holds them."""
    return [Message(message.role, message.text or "", message.call_id) for message in messages]


def text_of(value: Any) -> str | None:
    """The text of some instructions or an answer, whether it is plain, in parts or in messages."""
    content = parsed(value)
    if isinstance(content, (dict, list)):
        return "\n".join(message.text for message in read_messages(content) if message.text) or as_text(value)
    return as_text(content)


def _read(value: Any, role: Role, messages: list[ChatMessage]) -> None:
    if isinstance(value, dict):
        text, speaker = value.get("content"), value.get("role")
        if len(value) == 2 and type(text) is str and speaker in ("user", "assistant", "system"):
            messages.append(ChatMessage(speaker, shown(text)))  # By far the commonest form.
        elif "role" in (value := _unwrapped(value)) or (inside := _messages_inside(value)) is None:
            _read_message(value, role, messages)
        else:
            if system := first(value, *_INSTRUCTION_KEYS) or first(as_dict(value.get("config")), *_INSTRUCTION_KEYS):
                messages.append(ChatMessage("system", system if isinstance(system, str) else text_of(system)))
            _read(inside, role, messages)
    elif isinstance(value, list):
        if len(value) == 2 and isinstance(value[0], str) and value[0] in ROLES:  # LangChain's ("user", "Hello")
            value = [{"role": value[0], "content": value[1]}]
        for item in value:
            _read(item, role, messages)
    elif isinstance(value, ChatMessage):
        messages.append(value)
    elif isinstance(value, str) and value.startswith("ChatMessage(role="):  # LlamaIndex and smolagents
        _read(parsed_object(value) or {}, role, messages)
    elif isinstance(value, str):
        messages.append(ChatMessage(role, shown(value)))


def _messages_inside(wrapper: dict[str, Any]) -> Any:
    """What a request, a response or one of its choices holds."""
    if is_call_or_result(wrapper):
        return None
    if "role" in as_dict(wrapper.get("content")):  # Gemini's response
        return wrapper["content"]
    return next((wrapper[key] for key in _CONTAINER_KEYS if wrapper.get(key)), None)


def _read_message(raw: dict[str, Any], default: Role, messages: list[ChatMessage]) -> None:
    role = ROLES.get(as_name(raw.get("role")).strip().lower(), default)
    content = first(raw, *_CONTENT_KEYS)
    listed = listed_requests(raw)
    if not listed and raw.get("finish_reason") == "tool_calls":  # Koog writes the calls as the content.
        listed = [request for request in listed_requests({"tool_calls": content}) if request.name]
        content = None if listed else content
    if "role" not in raw and not listed and (content is None or "type" in raw):
        content = [raw]  # A part on its own, as in OpenAI's Responses.
    read = list(map(read_part, content if isinstance(content, list) else () if content is None else (content,)))
    parts = [part for some in read for part in some or ()]
    if role == "tool" and not any(isinstance(part, ChatMessage) for part in parts):
        is_empty = content is None and "content" in raw
        messages.append(result_message(as_dict(raw.get("additional_kwargs")) | raw, "" if is_empty else content))
        return
    texts, requests = _add_results(parts, raw, messages)
    requests = listed or requests  # LangChain has both, and the parts may be half streamed.
    unread = None in read or not all(request.name for request in requests)
    if requests and not unread and "role" not in raw and messages and messages[-1].role == "assistant":
        messages[-1].requests += requests  # Responses lists one turn's text and calls as separate items.
    elif requests:
        messages.append(ChatMessage("assistant", "\n".join(texts), requests, raw=raw, unread=unread))
    elif texts or unread or ("role" in raw and not parts):
        is_recorded = texts or (not unread and ("content" in raw or content is not None))
        messages.append(ChatMessage(role, "\n".join(texts) if is_recorded else None, raw=raw, unread=unread))


def _add_results(
    parts: list[Part], raw: dict[str, Any], messages: list[ChatMessage]
) -> tuple[list[str], list[ToolRequest]]:
    """Adds each result, after the turn that asked for it if that is in the same message. Returns what is left."""
    texts: list[str] = []
    requests: list[ToolRequest] = []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, ToolRequest):
            requests.append(part)
        else:
            if requests:
                messages.append(ChatMessage("assistant", "\n".join(texts), requests, raw=raw))
                texts, requests = [], []
            messages.append(part)
    return texts, requests


def _unwrapped(raw: dict[str, Any]) -> dict[str, Any]:
    """A message that a framework has wrapped in a class of its own, as a plain one with a role."""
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
