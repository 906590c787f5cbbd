"""One agent run, whichever framework recorded it.

Throughout, `None` means that the trace does not say. Times are seconds since the epoch.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct


class Ending(StrEnum):
    FINISHED = "finished"
    RUNNING = "running"  # More steps may come.
    PAUSED = "paused"  # Waiting for a person's approval.
    CAPPED = "capped"  # Stopped by a limit on steps or rounds.
    TIMED_OUT = "timed-out"
    FAILED = "failed"


class Message(Struct, frozen=True, gc=False):
    """One entry of a model's input. A tool result has the role `tool`, whatever its framework calls it."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str
    call_id: str = ""


class Tool(Struct, frozen=True):
    """A tool on offer to the model."""

    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None  # JSON Schema
    read_only: bool | None = None  # MCP's `readOnlyHint`.
    idempotent: bool | None = None  # MCP's `idempotentHint`.


class Passage(Struct, frozen=True):
    text: str
    score: float | None = None


class Step(Struct, kw_only=True):
    start: float | None = None
    end: float | None = None
    sub_agent: str = ""  # Empty for the steps of the agent that answers the user.

    @property
    def seconds(self) -> float | None:
        return _elapsed(self.start, self.end)


class UserMessage(Step):
    """What a person said or, with `sub_agent` set, the task that a model handed on."""

    text: str


class ModelTurn(Step):
    """One call of a model. A turn that calls no tool is a reply."""

    text: str | None = None
    calls_tools: bool = False
    input: Sequence[Message] | None = None  # Only where recorded in full. May be parsed on first use.
    error: str | None = None
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # US dollars
    first_token_seconds: float | None = None
    has_stopped: bool = False  # A recorded finish reason says that the model ended the turn itself.
    cut_off: Literal["length", "filter"] | None = None  # Stopped by the token limit or a content filter.


class ToolCall(Step):
    """One call of a tool that ran. Hand-offs to a sub-agent and final-answer tools are not tool calls."""

    name: str
    arguments: Any = None  # Decoded JSON, out of the framework's envelope.
    result: str | None = None  # As text, out of the framework's envelope.
    error: str | None = None  # Set, perhaps to "", when the trace marks the call as failed.
    call_id: str = ""
    turn: int | None = None  # Calls with the same number were asked for together, so they are parallel.


class Handoff(Step):
    """An agent passed the conversation on, and does not wait for an answer as it does with a sub-agent."""

    target: str
    source: str = ""


class Retrieval(Step):
    name: str
    query: str | None = None
    passages: list[Passage] | None = None


class Phase(Step):
    """A step of the platform's own: planning, an answer from its cache, or one that it forced."""

    kind: Literal["plan", "cached-answer", "forced-answer"]


class Run(Struct, kw_only=True):
    trace_id: str = ""
    agent: str = "agent"
    steps: list[Step] = []  # In the order they began, sub-agents' steps included.
    earlier: list[Step] = []  # Earlier turns of the conversation: a source of facts, not judged again.
    instructions: str | None = None
    tools: list[Tool] | None = None
    ending: Ending = Ending.FINISHED
    error: str = ""  # What the framework said when the run failed or was capped.
    start: float | None = None
    end: float | None = None
    iterations: int | None = None  # As the platform reported it.
    spans: int = 0
    has_root: bool = True
    silent_seconds: float = 0  # For a running run, how long ago its last span arrived.
    gaps: list[str] = []  # What the trace lost or no reader understood, in words. Absence then proves nothing.
    environment: str = ""
    release: str = ""
    user_id: str = ""
    session_id: str = ""
    request_id: str = ""
    url: str = ""  # The trace in its own platform.

    @property
    def seconds(self) -> float | None:
        return _elapsed(self.start, self.end)

    @property
    def question(self) -> str:
        """Everything that the user said."""
        return "\n".join(step.text for step in self.steps if isinstance(step, UserMessage) and not step.sub_agent)


def _elapsed(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None or end < start else end - start
