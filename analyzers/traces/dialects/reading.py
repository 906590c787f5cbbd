"""What a dialect makes of one span."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple

Kind = Literal["agent", "model", "tool", "retrieval", "other"]
PhaseKind = Literal["plan", "cached-answer", "forced-answer"]

ABSENT = object()  # For a field that is known not to be recorded, whatever a later dialect finds.
CONTENT_FIELDS = ("input", "output", "request", "response", "instructions", "tools")


class Reading(Struct):
    """`None` leaves a field to the next dialect that knows the span.

    Values stay as they were sent, and are converted where they are used. Each of the `CONTENT_FIELDS` may be a
    function without arguments, which `resolve` calls, where it is costly to gather or to keep.
    """

    kind: Kind | None = None
    name: Any = None  # Of the tool or retriever.
    agent: Any = None
    input: Any = None  # Messages, arguments or a query. A model's only where they are complete.
    output: Any = None  # Messages, a result or passages.
    request: Any = None  # A model's parameters and its response as the provider has them, beside the messages.
    response: Any = None
    instructions: Any = None
    tools: Any = None
    call_id: Any = None
    metadata: dict[str, Any] | None = None  # LangChain's, where a tool has its MCP annotations.
    hands_to: Any = None  # The agent that takes the conversation over.
    model: Any = None
    input_tokens: Any = None
    output_tokens: Any = None
    cost: Any = None
    first_token_seconds: float | None = None
    finish_reason: Any = None
    request_id: Any = None
    iterations: Any = None
    status: Any = None  # The run's, in its platform's words.
    error: str | None = None  # A failure that the span's own status may not show.
    phase: PhaseKind | None = None
    response_id: Any = None
    previous_response_id: Any = None  # The provider keeps the conversation, and is sent only what is new.
    holds_loop: bool | None = None  # Its output is that of many turns, which have no spans of their own.
    gap: str | None = None  # What the span shows to be missing, in words.
    forces_answer: bool | None = None  # A model call directly under this agent means that its steps ran out.
    completes: bool | None = None  # Only the outcome of the step that an earlier span began.


class Reread(partial[Any]):
    """Stands for a value that was read, and was too large to keep."""


def resolve(value: Any) -> Any:
    return value() if callable(value) else None if value is ABSENT else value


def as_sent(value: Any) -> Any:
    """None for what a dialect would have to gather, which is never a provider's own request or response."""
    return value() if type(value) is Reread else None if callable(value) else value


def overlay(upper: Reading, lower: Reading) -> Reading:
    """`upper`, with its gaps filled from `lower`."""
    return Reading(
        *[
            low if up is None else _either(up, low) if low is not None and callable(up) else up  # type: ignore[arg-type]
            for up, low in zip(astuple(upper), astuple(lower), strict=True)
        ]
    )


def _either(preferred: Callable[[], Any], fallback: Any) -> Callable[[], Any]:
    return preferred if type(preferred) is Reread else lambda: preferred() or resolve(fallback)


def agent_in(metadata: Callable[[str], Any], span_name: str) -> Any:
    """The agent's name in LangChain's metadata. A graph of several has only the name that it was compiled with."""
    is_graph = metadata("ls_integration") == "langgraph" and not metadata("langgraph_node")
    return metadata("lc_agent_name") or (span_name if is_graph and span_name != "LangGraph" else None)
