"""Chat messages in any vendor's or framework's form, as one list of entries.

The forms differ in their keys far more than in their ideas, and frameworks mix them freely, so one reader takes all.
Whatever it does not understand leaves an entry marked `unread`, so that it is never taken for silence.
"""

from typing import Any

from analyzers.traces.messages.entry import ROLES, Entry, Request, Role
from analyzers.traces.messages.parts import Part, is_call_or_result, listed_requests, read_part, result_entry
from analyzers.traces.messages.wrappings import unwrapped
from analyzers.traces.reprs import parsed_object
from analyzers.traces.values import as_dict, as_name, as_text, first, parsed, shown

__all__ = ["ROLES", "Entry", "Request", "Role", "read_messages", "text_of"]

_CONTENT_KEYS = ("content", "parts", "contents", "blocks", "text", "refusal")
_CONTAINER_KEYS = (
    *("messages", "choices", "generations", "contents", "candidates", "replies"),
    *("output", "message", "input", "prompt", "update", "outputs"),
)
_INSTRUCTION_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")


def read_messages(value: Any, role: Role = "user") -> list[Entry]:
    """The entries of a message, a list of them, or a request or response that holds them. `role` is the default."""
    entries: list[Entry] = []
    value = parsed(value)
    _read(value, role, entries)
    if isinstance(value, dict) and len(entries) == 1 and entries[0].unread and entries[0].message is value:
        return entries if "role" in value or entries[0].text or entries[0].requests else []  # No message at all.
    return entries


def text_of(value: Any) -> str | None:
    """The text of some instructions or an answer, whether it is plain, in parts or in messages."""
    content = parsed(value)
    if isinstance(content, (dict, list)):
        return "\n".join(entry.text for entry in read_messages(content) if entry.text) or as_text(value)
    return as_text(content)


def _read(value: Any, role: Role, entries: list[Entry]) -> None:
    if isinstance(value, str) and value.startswith("ChatMessage(role="):  # LlamaIndex and smolagents
        value = parsed_object(value) or {}
    if isinstance(value, str):
        entries.append(Entry(role, shown(value)))
    elif isinstance(value, Entry):
        entries.append(value)
    elif isinstance(value, list):
        if len(value) == 2 and isinstance(value[0], str) and value[0] in ROLES:  # LangChain's ("user", "Hello")
            value = [{"role": value[0], "content": value[1]}]
        for item in value:
            _read(item, role, entries)
    elif isinstance(value, dict):
        value = unwrapped(value)
        if "role" in value or (inside := _messages_inside(value)) is None:
            _read_message(value, role, entries)
            return
        if system := first(value, *_INSTRUCTION_KEYS) or first(as_dict(value.get("config")), *_INSTRUCTION_KEYS):
            entries.append(Entry("system", system if isinstance(system, str) else text_of(system)))
        _read(inside, role, entries)


def _messages_inside(wrapper: dict[str, Any]) -> Any:
    """What a request, a response or one of its choices holds."""
    if is_call_or_result(wrapper):
        return None
    if "role" in as_dict(wrapper.get("content")):  # Gemini's response
        return wrapper["content"]
    return next((wrapper[key] for key in _CONTAINER_KEYS if wrapper.get(key)), None)


def _read_message(message: dict[str, Any], default: Role, entries: list[Entry]) -> None:
    role = ROLES.get(as_name(message.get("role")).strip().lower(), default)
    content = first(message, *_CONTENT_KEYS)
    if type(content) is str and role != "tool" and len(message) == 2 and "role" in message:
        entries.append(Entry(role, shown(content)))  # By far the commonest form.
        return
    listed = listed_requests(message)
    if not listed and message.get("finish_reason") == "tool_calls":  # Koog writes the calls as the content.
        listed = [request for request in listed_requests({"tool_calls": content}) if request.name]
        content = None if listed else content
    if "role" not in message and not listed and (content is None or "type" in message):
        content = [message]  # A part on its own, as in OpenAI's Responses.
    read = list(map(read_part, content if isinstance(content, list) else () if content is None else (content,)))
    parts = [part for some in read for part in some or ()]
    if role == "tool" and not any(isinstance(part, Entry) for part in parts):
        is_empty = content is None and "content" in message
        entries.append(result_entry(as_dict(message.get("additional_kwargs")) | message, "" if is_empty else content))
        return
    texts, requests = _add_results(parts, message, entries)
    requests = listed or requests  # LangChain has both, and the parts may be half streamed.
    unread = None in read or not all(request.name for request in requests)
    if requests and not unread and "role" not in message and entries and entries[-1].role == "assistant":
        entries[-1].requests += requests  # Responses lists one turn's text and calls as separate items.
    elif requests:
        entries.append(Entry("assistant", "\n".join(texts), requests, message=message, unread=unread))
    elif texts or unread or ("role" in message and not parts):
        is_recorded = texts or (not unread and ("content" in message or content is not None))
        entries.append(Entry(role, "\n".join(texts) if is_recorded else None, message=message, unread=unread))


def _add_results(parts: list[Part], message: dict[str, Any], entries: list[Entry]) -> tuple[list[str], list[Request]]:
    """Adds each result, after the turn that asked for it if that is in the same message. Returns what is left."""
    texts: list[str] = []
    requests: list[Request] = []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, Request):
            requests.append(part)
        else:
            if requests:
                entries.append(Entry("assistant", "\n".join(texts), requests, message=message))
                texts, requests = [], []
            entries.append(part)
    return texts, requests
