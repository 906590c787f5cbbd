"""A rollout file of Codex, as a transcript."""

from typing import Any

from analyzers.traces.values import as_dict, as_name, dig

_CONTEXT = ("<environment_context>", "<user_instructions>", "# AGENTS.md")  # Sent as the user's, but not typed.


def recognises(line: dict[str, Any]) -> bool:
    return line.get("type") in ("session_meta", "response_item") and "payload" in line


def transcripts(lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = [{"agent": "codex", "messages": []}]
    for line in filter(recognises, lines):
        payload = as_dict(line["payload"])
        if line["type"] == "session_meta":
            found.append(_header(payload))
        else:
            role = {"role": "system"} if _is_context(payload) else {}
            found[-1]["messages"].append({"type": "unknown", **payload, **role, "timestamp": line.get("timestamp")})
    return [transcript for transcript in found if transcript["messages"]]


def _header(meta: dict[str, Any]) -> dict[str, Any]:
    return {
        "trace_id": meta.get("id"),
        "session_id": meta.get("id"),
        "agent": "codex",
        "release": meta.get("cli_version"),
        "instructions": dig(meta, "base_instructions", "text") or meta.get("instructions"),
        "messages": [],
    }


def _is_context(item: dict[str, Any]) -> bool:
    content = item.get("content")
    return isinstance(content, list) and any(as_name(dig(part, "text")).startswith(_CONTEXT) for part in content[:1])
