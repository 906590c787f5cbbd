"""What messages are read into, and their parts: text, a request for a tool, or its result."""

from typing import Any, Literal

from msgspec import Struct

from analyzers.traces.payloads import ATTACHMENT, arguments_of, is_attachment, result_of
from analyzers.traces.values import as_dict, as_name, as_text, first, parsed, shown

Role = Literal["system", "user", "assistant", "tool"]

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "chatbot", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response", "ipython"), "tool"),
}

_TEXT_TYPES = {"", "text", "input_text", "output_text", "refusal", "user_prompt", "system_prompt"}
_CALL_TYPES = {
    *("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "server_tool_call"),
    *("function_call", "custom_tool_call", "local_shell_call"),
}
_CALL_KEYS = ("toolUse", "function_call", "functionCall", "tool_call")
_HOSTED_TYPES = {"web_search_call", "file_search_call", "code_interpreter_call", "mcp_call"}
_RESULT_TYPES = ("tool_result", "tool_call_response", "call_output", "tool_return", "tool_error", "function_result")
_RESULT_KEYS = ("toolResult", "function_response", "functionResponse", "tool_call_result")
# Thoughts and bookkeeping. They are neither said to the user nor a source of facts.
_SILENT_TYPES = ("reasoning", "thinking", "redacted_thinking", "step_start", "data_", "tool_approval", "mcp_list_tools")
_SILENT_KEYS = ("thought", "reasoning", "reasoningContent", "cachePoint")
_ID_KEYS = ("tool_call_id", "call_id", "tool_use_id", "toolCallId", "toolUseId")
_NAME_KEYS = ("name", "toolName", "tool_name")


class ToolRequest(Struct, gc=False):
    """A model's request for a tool call."""

    name: str
    arguments: Any = None
    call_id: str = ""


class ChatMessage(Struct, gc=False):
    """What one party said. Each tool result is a message of its own, with the role `tool`."""

    role: Role
    text: str | None = None  # None where the sender withheld it.
    requests: list[ToolRequest] = []
    call_id: str = ""
    name: str = ""
    failed: bool = False
    raw: dict[str, Any] = {}  # What it was read from, which may have times and token counts.
    unread: bool = False  # The message has a part that no reader understood.


Part = str | ToolRequest | ChatMessage


def read_part(part: Any) -> list[Part] | None:
    """Text, requests and results, in their order. None if the part was withheld or is not understood."""
    if not isinstance(part, dict):
        return None if (text := as_text(shown(part))) is None else [text]
    kind = type_of(part)
    if kind.startswith(_SILENT_TYPES) or (not kind and any(map(part.get, _SILENT_KEYS))):
        return []
    if kind == "text":  # By far the commonest.
        return None if (text := _text(part, kind)) is None else [text]
    if kind in _HOSTED_TYPES:
        return _hosted_call(part)
    if "toolInvocation" in part or ("toolCallId" in part and "state" in part):
        return _ui_call(as_dict(part.get("toolInvocation")) or part)
    call = part if kind in _CALL_TYPES or (not kind and "toolName" in part) else first(part, *_CALL_KEYS)
    if isinstance(call, dict):
        return [request] if (request := request_of(call)).name else None
    result = part if kind.endswith(_RESULT_TYPES) else first(part, *_RESULT_KEYS)
    if isinstance(result, dict):
        return [result_message(result, first(result, "content", "response", "result", "output", "error"))]
    return None if (text := _text(part, kind)) is None else [text]


def type_of(part: dict[str, Any]) -> str:
    return as_name(part.get("type") or part.get("part_kind") or part.get("block_type")).replace("-", "_")


def is_call_or_result(part: dict[str, Any]) -> bool:
    return type_of(part).endswith((*_RESULT_TYPES, "_call", "_use")) or "toolName" in part


def listed_requests(raw: dict[str, Any]) -> list[ToolRequest]:
    """The calls that a message lists beside its content."""
    calls = raw.get("tool_calls") or raw.get("toolCalls") or raw.get("function_call")
    calls = parsed(calls or as_dict(raw.get("additional_kwargs")).get("tool_calls"))
    return [request_of(call) for call in (calls if isinstance(calls, list) else [calls]) if isinstance(call, dict)]


def request_of(call: dict[str, Any]) -> ToolRequest:
    function = as_dict(first(call, "function", "custom")) or call
    arguments = first(function, "arguments", "args", "input", "parameters", "tool_kwargs", "action")
    name = as_name(first(function, *_NAME_KEYS)) or ("shell" if call.get("type") == "local_shell_call" else "")
    return ToolRequest(name, arguments_of(shown(arguments)), as_name(first(call, *_ID_KEYS, "id")))


def result_message(holder: dict[str, Any], content: Any) -> ChatMessage:
    """`holder` is the message or part around the content."""
    text, failed = result_of(content)
    call = as_dict(holder.get("origin")) or holder  # Haystack repeats the request.
    call_id = first(call, *_ID_KEYS) or (None if "role" in call else call.get("id"))
    flagged = first(holder, "is_error", "isError", "error") is True
    marked = flagged or holder.get("status") == "error" or type_of(holder).endswith("error")
    return ChatMessage(
        "tool", shown(text), [], as_name(call_id), as_name(first(call, *_NAME_KEYS)), failed or marked, holder
    )


def _text(part: dict[str, Any], kind: str) -> str | None:
    if is_attachment(part) and "text" not in part:
        source = as_dict(part.get("source"))
        return as_text(source.get("data")) if source.get("type") == "text" else ATTACHMENT
    return as_text(shown(first(part, "text", "content", "refusal"))) if kind in _TEXT_TYPES else None


def _hosted_call(item: dict[str, Any]) -> list[Part]:
    """A tool that OpenAI ran itself. One item holds the call and, only if it was asked for, the result."""
    name = as_name(item.get("name")) or type_of(item).removesuffix("_call")
    arguments = arguments_of(first(item, "arguments", "action", "queries", "code"))
    call_id, text = as_name(item.get("id")), as_text(first(item, "error", "output", "outputs", "results"))
    failed = bool(item.get("error")) or item.get("status") == "failed"
    return [ToolRequest(name, arguments, call_id), ChatMessage("tool", text, [], call_id, name, failed)]


def _ui_call(part: dict[str, Any]) -> list[Part]:
    """Vercel's UI messages keep a call and its outcome in one part, whose type holds the tool's name."""
    request = request_of({"name": part.get("toolName") or as_name(part.get("type")).removeprefix("tool-"), **part})
    state = as_name(part.get("state"))
    if state.startswith(("input", "approval", "call", "partial")):
        return [request]
    outcome = "The user denied this call." if state == "output-denied" else first(part, "errorText", "output", "result")
    text, failed = result_of(outcome)
    return [request, ChatMessage("tool", text, [], request.call_id, request.name, failed or state == "output-error")]
