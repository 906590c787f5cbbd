"""A session file of Claude Code or the Claude Agent SDK, as transcripts: the main thread's, and each sub-agent's."""

from typing import Any

from analyzers.traces.values import as_dict, as_list, as_name, as_text, dig, first


def recognises(line: dict[str, Any]) -> bool:
    return "sessionId" in line and "parentUuid" in line and "type" in line


def transcripts(lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    threads: dict[str, dict[str, Any]] = {}
    thread_of: dict[str, str] = {}  # By the id of a sub-agent's line.
    for line in filter(recognises, lines):
        session, own_id = as_name(line["sessionId"]), as_name(line.get("uuid"))
        thread = session
        if line.get("isSidechain"):
            thread = thread_of.get(as_name(line["parentUuid"])) or as_name(line.get("agentId")) or own_id
            thread_of[own_id] = thread
        header = {"trace_id": thread, "agent": "claude-code", "session_id": session, "release": line.get("version")}
        _add(line, threads.setdefault(thread, {**header, "messages": []}))
    return [thread for thread in threads.values() if thread["messages"]]


def _add(line: dict[str, Any], transcript: dict[str, Any]) -> None:
    messages = transcript["messages"]
    if line["type"] == "attachment":
        _add_attachment(line, transcript)
    elif line.get("isApiErrorMessage"):
        transcript["error"] = " ".join(as_name(dig(part, "text")) for part in as_list(dig(line, "message", "content")))
    elif "message" in line or line["type"] in ("user", "assistant"):
        message = {"role": line["type"], **as_dict(line.get("message")), "timestamp": line.get("timestamp")}
        if line.get("isMeta"):  # Put there by the program, and not typed.
            message["role"] = "system"
        transcript.pop("error", None)  # The session went on.
        _add_message(message, messages)


def _add_message(message: dict[str, Any], messages: list[dict[str, Any]]) -> None:
    """Each block of a model's message has a line of its own, and results may come between them."""
    earlier: dict[str, Any] = next((other for other in reversed(messages) if other["role"] == "assistant"), {})
    if message.get("id") and earlier.get("id") == message["id"]:
        earlier.update(message, content=as_list(earlier.get("content")) + as_list(message.get("content")))
    else:
        messages.append(message)


def _add_attachment(line: dict[str, Any], transcript: dict[str, Any]) -> None:
    """What the program showed the model: files, the date, the system prompt."""
    attachment = as_dict(line.get("attachment"))
    if attachment.get("type") == "max_turns_reached":
        transcript["error"] = "max turns reached"
    elif attachment.get("type") == "prompt_snapshot":
        transcript["instructions"] = attachment.get("systemPrompt")
        transcript["tools"] = as_list(attachment.get("tools")) or transcript.get("tools")
    elif not as_name(attachment.get("type")).endswith("_reminder"):
        shown = first(line, "rendered") or as_text(attachment)
        transcript["messages"].append({"role": "system", "content": shown, "timestamp": line.get("timestamp")})
