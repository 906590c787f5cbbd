"""What the checks found in one run."""

from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from analyzers.run import Ending
from analyzers.wording import hide_quotes

Family = Literal["loop", "error", "hallucination", "latency"]
Severity = Literal["alert", "note"]


class Waste(Struct, frozen=True):
    calls: int = 0
    seconds: float | None = None
    tokens: int | None = None
    cost: float | None = None


class Finding(Struct, kw_only=True):
    """One fault.

    `headline`, `summary` and `fixes` may be posted in a channel. They hold names of tools, figures and, only through
    `wording.quote`, an error's fixed wording and flagged values. All else from the trace is `private`.
    """

    family: Family = "error"  # Filled in from the check, as is `check`.
    check: str = ""
    cause: str | None = None
    severity: Severity = "alert"
    tool: str | None = None
    status: int | None = None  # The HTTP status of the failure behind it.
    error: str = ""  # That failure in its fixed wording, without what varies from run to run. Safe in a channel.
    first_call: int | None = None  # Tool calls are counted from 1.
    calls: list[int] = []
    step: int | None = None  # The place in `Run.steps` of the reply at fault.
    values: list[str] = []
    headline: str  # Completes a sentence that begins with the agent's name: "is looping on fetch_invoice".
    summary: str  # The suspected cause, then the evidence.
    fixes: list[str] = []  # The likeliest first.
    private: list[str] = []
    waste: Waste | None = None
    signature: str = ""  # By which later runs know the same fault again. Never content.
    by_model: bool = False  # The optional model found it, and no rule.

    def without_content(self) -> Self:
        return replace(
            self,
            error="",
            values=[],
            private=[],
            headline=hide_quotes(self.headline),
            summary=hide_quotes(self.summary),
            fixes=[hide_quotes(fix) for fix in self.fixes],
        )


class Unsure(Struct, frozen=True):
    """Something that the rules could neither bear out nor fault. It is never a pass."""

    reason: str  # Safe in a channel, as a finding's summary is.
    quote: str = ""  # The reply's words. Private.
    check: str = ""  # Filled in from the check.


class ToolUse(Struct, frozen=True, omit_defaults=True):
    """How one tool fared in a run."""

    tool: str
    calls: int
    failed: int = 0
    unrecovered: int = 0  # Failed calls that no other call made good.
    kind: str = ""  # These three describe its last failure, as a finding's do.
    status: int | None = None
    error: str = ""


class CallGroup(Struct, frozen=True):
    """Consecutive calls of one tool that went the same way."""

    first: int
    last: int
    tool: str
    status: str  # "ok", "empty", "error", an HTTP status, or "unknown" if no end was recorded. Never content.
    seconds: float | None = None


class Stage(Struct, frozen=True):
    """One line of the walk through what can make an answer bad."""

    name: str
    result: Literal["passed", "failed", "unsure", "not checked"]
    detail: str = ""  # Never content.


class TimeShare(Struct, frozen=True):
    """Wall time on the critical path, spent in the model, one tool, or between steps."""

    name: str
    seconds: float


class Diagnosis(Struct, kw_only=True):
    trace_id: str
    agent: str
    turns: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    findings: list[Finding] = []  # Alerts first, led by the one that explains the rest.
    unsure: list[Unsure] = []
    not_checked: list[str] = []
    tools: list[ToolUse] = []
    ending: Ending = Ending.FINISHED
    spans: int = 0
    iterations: int | None = None
    seconds: float | None = None
    waiting_seconds: float = 0  # The part of `seconds` spent waiting for a person.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    has_content: bool = True
    specifics: int | None = None  # Checkable values in the replies.
    sourced_specifics: int | None = None
    outline: list[CallGroup] = []  # A few rows, around where the trouble begins. Empty without a finding.
    walkthrough: list[Stage] = []
    time_split: list[TimeShare] = []  # The largest first.

    @property
    def alerts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "alert"]

    @property
    def lead(self) -> Finding | None:
        """The alert that explains the others, if there is any alert."""
        return next(iter(self.alerts), None)

    def without_content(self) -> Self:
        return replace(
            self,
            findings=[finding.without_content() for finding in self.findings],
            tools=[replace(use, error="") for use in self.tools],
            unsure=[Unsure(hide_quotes(one.reason), check=one.check) for one in self.unsure],
        )
