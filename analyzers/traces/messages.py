"""Chat messages in any vendor's or framework's form, as one list of entries.

The forms differ in their keys far more than in their ideas, and frameworks mix them freely, so one reader takes all:
OpenAI (chat and Responses), Anthropic, Gemini, Bedrock, OpenTelemetry GenAI, LangChain, Vercel AI and pydantic-ai.
"""

from typing import Any, Literal

from msgspec import Struct

from analyzers.traces.payloads import ATTACHMENT, arguments_of, is_attachment, result_of
from analyzers.traces.values import as_dict, as_list, as_name, as_text, first, parsed

Role = Literal["system", "user", "assistant", "tool"]

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "chatbot", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response", "ipython"), "tool"),
}
_CALL_TYPES = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "function_call", "custom_tool_call"}
_HOSTED_TYPES = {"web_search_call", "file_search_call", "code_interpreter_call", "mcp_call"}
_CALL_KEYS = ("toolUse", "function_call", "functionCall")
_RESULT_TYPES = ("tool_result", "tool_call_response", "call_output", "tool_return", "tool_error", "function_result")
_RESULT_KEYS = ("toolResult", "function_response", "functionResponse")
_TEXT_TYPES = {"", "text", "input_text", "output_text", "refusal", "user_prompt"}
_ID_KEYS = ("tool_call_id", "call_id", "tool_use_id", "toolCallId", "toolUseId")
_NAME_KEYS = ("name", "toolName", "tool_name")
_CONTAINER_KEYS = (
    "messages",
    "choices",
    "generations",
    "contents",
    "candidates",
    "output",
    "message",
    "input",
    "prompt",
    "update",
    "outputs",
)


class Request(Struct, gc=False):
    """A model's request for a tool call."""

    name: str
    arguments: Any = None
    call_id: str = ""


class Entry(Struct, gc=False):
    """What one party said. Each tool result is an entry of its own, with the role `tool`."""

    role: Role
    text: str | None = None  # None where the sender withheld it.
    requests: list[Request] = []
    call_id: str = ""
    name: str = ""
    failed: bool = False
    message: dict[str, Any] = {}  # What it was read from, which may have times and token counts.


def read_messages(value: Any, role: Role = "user") -> list[Entry]:
    """The entries of a message, a list of them, or a request or response that holds them. `role` is the default."""
    entries: list[Entry] = []
    _read(parsed(value), role, entries)
    return entries


def _read(value: Any, role: Role, entries: list[Entry]) -> None:
    if isinstance(value, str):
        entries.append(Entry(role, value))
    elif isinstance(value, list):
        if len(value) == 2 and isinstance(value[0], str) and value[0] in ROLES:  # LangChain's ("user", "Hello")
            value = [{"role": value[0], "content": value[1]}]
        for item in value:
            _read(item, role, entries)
    elif isinstance(value, dict):
        if "role" not in value:
            value = _out_of_langchain(value)
        if "role" in value or (inside := _messages_inside(value)) is None:
            _read_message(value, role, entries)
            return
        if system := first(value, "system", "instructions", "system_instruction", "systemInstruction"):
            entries.append(Entry("system", system if isinstance(system, str) else text_of(system)))
        _read(inside, role, entries)


def _messages_inside(wrapper: dict[str, Any]) -> Any:
    """What a request, a response or one of its choices holds."""
    if _type_of(wrapper).endswith((*_RESULT_TYPES, "_call", "_use")) or "toolName" in wrapper:
        return None
    if "role" in as_dict(wrapper.get("content")):  # Gemini's response
        return wrapper["content"]
    return next((wrapper[key] for key in _CONTAINER_KEYS if wrapper.get(key)), None)


def _out_of_langchain(message: dict[str, Any]) -> dict[str, Any]:
    kind = message.get("type")
    if kind == "constructor":
        kind = as_name(as_list(message.get("id"))[-1:] and message["id"][-1]).lower()
        message = as_dict(message.get("kwargs"))
    if isinstance(kind, str) and (role := kind.lower().removesuffix("chunk").removesuffix("message")) in ROLES:
        return {"role": role, **(as_dict(message.get("data")) or message)}
    return message


def _read_message(message: dict[str, Any], default: Role, entries: list[Entry]) -> None:
    role = ROLES.get(as_name(message.get("role")).strip().lower(), default)
    content = first(message, "content", "parts", "contents", "text", "refusal")
    if type(content) is str and role != "tool" and len(message) == 2 and "role" in message:
        entries.append(Entry(role, content))  # By far the commonest form.
        return
    if "role" not in message and (content is None or "type" in message):
        content = [message]  # A part on its own, as in OpenAI's Responses.
    texts: list[str] = []
    requests: list[Request] = []
    count = len(entries)
    for part in content if isinstance(content, list) else () if content is None else (content,):
        if isinstance(part, str):
            texts.append(part)
        elif not isinstance(part, dict):
            continue
        elif _type_of(part) in _HOSTED_TYPES:
            entries += _hosted_call(part)
        elif (request := _request_part(part)) is not None:
            requests.append(request)
        elif (result := _result_part(part)) is not None:
            if requests:  # Tools that the provider ran, or a whole run in one message.
                entries.append(Entry("assistant", "\n".join(texts), requests, message=message))
                texts, requests = [], []
            entries.append(result)
        elif (text := _text_part(part)) is not None:
            texts.append(text)
    if role == "tool":
        if len(entries) == count:
            entries.append(_result(message, "" if content is None else content, as_name(first(message, *_ID_KEYS))))
        return
    requests = _listed_requests(message) or requests  # LangChain has both, and the parts may be half streamed.
    if not requests and message.get("finish_reason") == "tool_calls":  # Koog writes the calls as the content.
        requests = _listed_requests({"tool_calls": content})
        texts = [] if requests else texts
    if requests:
        if "role" not in message and entries and entries[-1].role == "assistant":
            entries[-1].requests += requests  # Responses lists one turn's text and calls as separate items.
        else:
            entries.append(Entry("assistant", "\n".join(texts), requests, message=message))
    elif texts or ("role" in message and len(entries) == count):
        withheld = not texts and any(as_dict(part) == {"type": "text"} for part in as_list(content))
        entries.append(Entry(role, None if withheld else "\n".join(texts), message=message))


def _type_of(part: dict[str, Any]) -> str:
    return as_name(part.get("type") or part.get("part_kind")).replace("-", "_")


def _text_part(part: dict[str, Any]) -> str | None:
    if is_attachment(part) and "text" not in part:
        source = as_dict(part.get("source"))
        return as_text(source.get("data")) if source.get("type") == "text" else ATTACHMENT
    if _type_of(part) not in _TEXT_TYPES or part.get("thought"):
        return None
    return as_text(first(part, "text", "content", "refusal"))


def _listed_requests(message: dict[str, Any]) -> list[Request]:
    calls = message.get("tool_calls") or message.get("toolCalls") or message.get("function_call")
    if not calls:
        calls = as_dict(message.get("additional_kwargs")).get("tool_calls")
    calls = parsed(calls)
    return [_request(call) for call in (calls if isinstance(calls, list) else [calls]) if isinstance(call, dict)]


def _request_part(part: dict[str, Any]) -> Request | None:
    kind = _type_of(part)
    if kind in _CALL_TYPES or (not kind and "toolName" in part):
        return _request(part)
    call = first(part, *_CALL_KEYS)
    return _request(call) if isinstance(call, dict) else None


def _request(call: dict[str, Any]) -> Request:
    function = as_dict(first(call, "function", "custom")) or call
    arguments = arguments_of(first(function, "arguments", "args", "input", "parameters"))
    return Request(as_name(first(function, *_NAME_KEYS)), arguments, as_name(first(call, *_ID_KEYS, "id")))


def _hosted_call(item: dict[str, Any]) -> list[Entry]:
    """A tool that OpenAI ran itself. One item holds the call and, only if it was asked for, the result."""
    name = as_name(item.get("name")) or _type_of(item).removesuffix("_call")
    request = Request(
        name, arguments_of(first(item, "arguments", "action", "queries", "code")), as_name(item.get("id"))
    )
    text = as_text(first(item, "error", "output", "outputs", "results"))
    failed = bool(item.get("error")) or item.get("status") == "failed"
    return [Entry("assistant", "", [request]), Entry("tool", text, [], request.call_id, name, failed)]


def _result_part(part: dict[str, Any]) -> Entry | None:
    result = part if _type_of(part).endswith(_RESULT_TYPES) else first(part, *_RESULT_KEYS)
    if not isinstance(result, dict):
        return None
    content = first(result, "content", "response", "result", "output", "error")
    return _result(result, content, as_name(first(result, *_ID_KEYS, "id")))


def _result(message: dict[str, Any], content: Any, call_id: str) -> Entry:
    text, failed = result_of(content)
    marked = first(message, "is_error", "isError") is True or "error" in (message.get("status"), _type_of(message)[-5:])
    return Entry("tool", text, [], call_id, as_name(first(message, *_NAME_KEYS)), failed or marked, message)


def text_of(value: Any) -> str | None:
    """The text of some instructions or an answer, whether it is plain, in parts or in messages."""
    content = parsed(value)
    if isinstance(content, (dict, list)):
        return "\n".join(entry.text for entry in read_messages(content) if entry.text) or as_text(value)
    return as_text(content)
