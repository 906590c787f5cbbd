"""A tool's arguments, result and definition, and a response's figures, out of whichever envelope they came in."""

import re
from typing import Any

from msgspec.structs import replace

from analyzers.run import Passage, Tool
from analyzers.traces.values import (
    as_count,
    as_dict,
    as_list,
    as_name,
    as_number,
    as_text,
    dig,
    first,
    parsed,
    parsed_repr,
)

ATTACHMENT = "[an image or file]"  # Stands in the text for what a model can read and we cannot.

_ATTACHMENT_TYPES = {"image", "image_url", "image-url", "audio", "video", "file", "document", "blob", "uri", "binary"}
_ATTACHMENT_KEYS = {"image", "document", "inline_data", "inlineData", "file_data", "fileData"}  # Bedrock and Gemini
_IMAGE_KEYS = {"type", "source", "image_url", "data", "mimeType", "mime_type", "detail", "annotations", "meta"}
_VERCEL_OUTPUTS = {"text", "json", "content", "error-text", "error-json"}
_GEMINI_KEYS = {"id", "name", "response", "parts", "will_continue", "scheduling"}
_MCP_KEYS = {"content", "isError", "is_error", "structuredContent", "structured_content", "meta", "_meta"}
_MCP_KEYS |= {"toolUseId", "status"}  # Bedrock
_BLOCK_CONTENT = {"type", "block_type", "text", "json"}
_BLOCK_KEYS = _BLOCK_CONTENT | {"continuation", "annotations", "meta", "_meta", "id", "cache_control", "citations"}
_FINISH_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_REPLY_KEYS = ("choices", "candidates", "generations", "generation_info", "response_metadata")
_ENDING_KEYS = {*_FINISH_KEYS, *_REPLY_KEYS, "incomplete_details"}
# Results are long, and nearly all are bare. Only one that starts like an envelope is worth parsing.
_ENVELOPE = re.compile(r'"(?:content|text|json|type|lc|output|update|isError|response)"|\{"result"')
_ENVELOPE_HEAD = 120
_MCP_ENVELOPE = re.compile(r"""[\[{\s]{1,12}["'](?:type|text|content|_?meta|isError|jsonrpc)["']""")
_PRINTED_MCP = re.compile(r"(?:\w{1,20}[=(]\w{0,8}\W{0,2}){0,3}\[?TextContent\(")
_PRINTED_TEXT = re.compile(r"""TextContent\(type='text', text=(['"])((?:(?!\1)[^\\]|\\.)*+)""")  # It may be cut short.


def arguments_of(value: Any) -> Any:
    value = parsed_repr(parsed(value))
    if not isinstance(value, dict):
        return value
    if "input_str" in value:  # OpenLLMetry adds the step number and the call's id, which differ on every call.
        return parsed_repr(value.get("inputs") or value["input_str"])
    if isinstance(value.get("kwargs"), dict) and ("args" in value or len(value) == 1):  # A decorated function.
        positional, named = as_list(value.get("args")), value["kwargs"]
        if len(positional) == 1 and not named:
            return positional[0]
        return {"args": positional, **named} if positional else named
    if value.get("type") == "tool_call" and "args" in value:
        return value["args"]
    return value


def result_of(value: Any) -> tuple[str | None, bool]:
    """The text of a result, and whether its envelope marks it as a failure."""
    content = value
    if isinstance(value, str):
        may_be_envelope = value.startswith(("{", "[")) and _ENVELOPE.search(value, 0, _ENVELOPE_HEAD)
        if not (may_be_envelope or value.startswith('"')):
            return value, False
        content = parsed(value)
        if isinstance(content, str):
            return content, False
    if isinstance(content, list) and content and all(map(_is_block, content)):
        # Two screenshots must not read as the same result.
        return None if all(map(is_attachment, content)) else _text_of_blocks(content), False
    if isinstance(content, dict) and (opened := _open(content)) is not None:
        inner, failed = opened
        text, failed_inside = (inner, False) if isinstance(inner, str) else result_of(inner)
        return "" if inner is None else text, failed or failed_inside
    return as_text(value), False


def out_of_mcp(text: str) -> tuple[str, bool] | None:
    """The text in an MCP result, as JSON or as Python prints it, and whether it is marked as an error."""
    if _MCP_ENVELOPE.match(text):
        opened = _open_mcp(parsed_repr(text))
    elif "TextContent(" in text[:80] and _PRINTED_MCP.match(text):
        blocks = (f"{{'text': {quote}{body}{quote}}}" for quote, body in _PRINTED_TEXT.findall(text))
        opened = _open_mcp({"content": parsed_repr(f"[{', '.join(blocks)}]"), "isError": "isError=True" in text[-200:]})
    else:
        return None
    return (inner, opened[1]) if opened and (inner := _text_of_blocks(opened[0])) is not None else None


def _open_mcp(result: Any) -> tuple[list[Any], bool] | None:
    """Its blocks, and whether it failed. Bedrock's results are much the same."""
    envelope = as_dict(result)
    if "jsonrpc" in envelope:
        return _open_mcp(envelope.get("result"))
    is_lone = envelope.get("type") == "text"
    blocks = [envelope] if is_lone else as_list(envelope.get("content", result))
    is_plain = all(map(_is_block, blocks)) and (is_lone or envelope.keys() <= _MCP_KEYS)
    if not blocks or not (is_plain or ("isError" in envelope and _is_block(blocks[0]))):
        return None
    return blocks, first(envelope, "isError", "is_error") is True or envelope.get("status") == "error"


def _text_of_blocks(blocks: list[Any]) -> str | None:
    texts = list(map(_text_of_block, blocks))
    return None if None in texts else "\n".join(filter(None, texts))


def _text_of_block(block: Any) -> str | None:
    if not _is_block(block):
        return as_text(block)  # Such as an embedded resource, which is a source of facts too.
    return ATTACHMENT if is_attachment(block) else as_text(first(block, "text", "json", "content"))


def is_attachment(part: dict[str, Any]) -> bool:
    """Whether a part of a message is an image, a sound or a file."""
    kind = as_name(part.get("type")).removeprefix("input_")
    return kind in _ATTACHMENT_TYPES if kind else not _ATTACHMENT_KEYS.isdisjoint(part)


def _is_block(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    if as_name(value.get("type")).endswith(("image", "image_url")) and value.keys() <= _IMAGE_KEYS:
        return True
    is_text = first(value, "type", "block_type") in ("text", "input_text", "output_text") or len(value) == 1
    if value.get("type") == "text" and len(value) <= 2:  # The GenAI conventions call its text `content`.
        return True
    return is_text and ("text" in value or "json" in value) and value.keys() <= _BLOCK_KEYS


def _open(envelope: dict[str, Any]) -> tuple[Any, bool] | None:
    kind = as_name(envelope.get("type"))
    if kind in ("tool", "constructor"):  # LangChain's ToolMessage, in its three spellings.
        message = as_dict(first(envelope, "data", "kwargs")) or envelope
        if "content" in message:
            return message["content"], message.get("status") == "error"
    is_structured = isinstance(envelope.get("output"), (dict, list))
    if envelope.keys() == {"output", "kwargs"} or (is_structured and len(envelope) == 1):  # LangChain's tracers
        return envelope["output"], False
    if kind in _VERCEL_OUTPUTS and envelope.keys() == {"type", "value"}:
        return envelope["value"], kind.startswith("error")
    if kind == "function_result" and "call_id" in envelope:  # Microsoft Agent Framework
        return first(envelope, "result", "exception"), envelope.get("exception") is not None
    if {"name", "response"} <= envelope.keys() <= _GEMINI_KEYS:  # Its `id` differs on every call.
        return envelope["response"], False
    if len(envelope) == 1 and as_name(envelope.get("result")).startswith(("{", "[")):  # Gemini's, around JSON text.
        return envelope["result"], False
    if "raw_output" in envelope and "tool_name" in envelope:  # LlamaIndex
        return first(envelope, "blocks", "content"), envelope.get("is_error") is True
    if "goto" in envelope and (messages := as_list(dig(envelope, "update", "messages"))):  # LangGraph's Command
        return messages[-1], False
    return _open_mcp(envelope)


def tools_of(value: Any) -> list[Tool] | None:
    """The tools on offer, from a list of definitions or of names."""
    definitions = parsed(value)
    if not isinstance(definitions, list):
        return None
    tools = []
    for item in map(parsed, definitions):
        definition = {"name": item} if isinstance(item, str) else as_dict(item)
        for one in as_list(first(definition, "function_declarations", "functionDeclarations")) or [definition]:
            one = as_dict(first(as_dict(one), "function", "toolSpec", "data")) or as_dict(one)
            schema = first(one, "parameters", "input_schema", "inputSchema", "parameters_json_schema")
            if name := as_name(first(one, "name", "type")):
                tool = Tool(name, as_name(one.get("description")), as_dict(parsed(schema)) or None)
                tools.append(annotated(tool, one))
    return tools


def annotated(tool: Tool, holder: dict[str, Any]) -> Tool:
    """With the MCP annotations that its definition, or a call's metadata, has."""
    hints = as_dict(holder.get("annotations") or dig(holder, "metadata", "annotations")) or holder
    found = {
        "read_only": first(hints, "readOnlyHint", "read_only_hint", "read_only"),
        "idempotent": first(hints, "idempotentHint", "idempotent_hint", "idempotent"),
    }
    return replace(tool, **{field: hint for field, hint in found.items() if isinstance(hint, bool)})


def finish_reason_in(response: Any) -> Any:
    """Why the model stopped, as a response or a message of any vendor gives it."""
    response = parsed(response)
    if isinstance(response, list):
        return finish_reason_in(response[-1]) if response else None
    if not isinstance(response, dict) or _ENDING_KEYS.isdisjoint(response):
        return None
    reason = first(response, *_FINISH_KEYS) or dig(response, "incomplete_details", "reason")
    return reason or finish_reason_in(first(response, *_REPLY_KEYS))


def previous_response_in(exchange: Any) -> Any:
    """What a request or its response names in place of the history: an earlier response, or a stored conversation."""
    if isinstance(exchange, str) and '"previous_response_id"' not in exchange and '"conversation"' not in exchange:
        return None  # Spares parsing a long history.
    named = first(as_dict(parsed(exchange)), "previous_response_id", "conversation")
    named = as_name(named.get("id") if isinstance(named, dict) else named)
    return None if named.startswith(("<", "NOT_GIVEN")) else named  # The client's stand-ins for an unset argument.


def tokens_in(response: Any) -> tuple[int | None, int | None]:
    """The input and output tokens that a model's response or message reports."""
    response = as_dict(parsed(response))
    for choices in as_list(response.get("generations"))[:1]:  # LangChain keeps them on the message.
        message = dig((as_list(choices) or [choices])[0], "message")
        if usage := dig(message, "kwargs", "usage_metadata") or dig(response, "llm_output", "token_usage"):
            return tokens_of(usage)
    return tokens_of(first(response, "usage", "usage_metadata", "token_usage"))


def tokens_of(usage: Any) -> tuple[int | None, int | None]:
    usage = as_dict(parsed(usage))
    read = first(usage, "input_tokens", "prompt_tokens", "input", "inputTokens", "prompt_token_count")
    written = first(usage, "output_tokens", "completion_tokens", "output", "outputTokens", "candidates_token_count")
    return as_count(read), as_count(written)


def passages_of(value: Any) -> list[Passage] | None:
    """What a retriever returned, in whatever shape."""
    found = parsed(value)
    if found is None:
        return None
    if isinstance(found, dict):
        listed = first(found, "documents", "passages", "results", "chunks", "matches", "nodes", "output")
        found = listed if isinstance(listed, list) else [found]
    return [_passage(item) for item in (found if isinstance(found, list) else [found]) if item]


def _passage(item: Any) -> Passage:
    document = as_dict(as_dict(item).get("kwargs")) or as_dict(item)
    scores = ("score", "relevance_score", "similarity")
    score = first(document, *scores)
    if score is None:
        score = first(as_dict(parsed(document.get("metadata"))), *scores)
    text = first(document, "page_content", "pageContent", "content", "text")
    return Passage(as_text(item if text is None else text) or "", as_number(score))
