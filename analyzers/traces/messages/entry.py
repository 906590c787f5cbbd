"""What messages are read into."""

from typing import Any, Literal

from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "chatbot", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response", "ipython"), "tool"),
}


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
    unread: bool = False  # The message has a part that no reader understood.
