"""What a status, an error or a finish reason says about how a run or a turn ended."""

import re
from typing import Literal

from analyzers.run import Ending

_UNITS = r"(?:turn|step|iteration|round|loop|cycle|(?:llm|model|tool)[ _-]?call)s?"
_WORD_START = r"(?-i:(?<![a-z])|(?=[A-Z]))"  # In camel case too.
_CAP = re.compile(
    rf"max(?:imum)?[ _-]?(?:number of |allowed |agent |tool )?{_UNITS}"
    rf"|{_WORD_START}{_UNITS}[ _-]?(?:limit|cap\b|budget)"
    rf"|limit_{_UNITS}|(?:(?:after|within|exceeded|reached) \d+|too many|out of|need more) {_UNITS}\b"
    r"|recursion[ _]limit|GraphRecursion|UsageLimitExceeded",
    re.IGNORECASE,
)
_LIMIT_REACHED = re.compile(r"^\W*(?:(?:agent|run|execution|action|task|tool) )?limit[ _-]reached\W*$", re.IGNORECASE)
_TIMEOUT = re.compile(r"time[d _-]{0,2}out|deadline[ _]?exceeded", re.IGNORECASE)
_PAUSE = re.compile(r"^(?:\w+\.)*(?:GraphInterrupt|NodeInterrupt|Interrupt|ApprovalRequired|CallDeferred)\b")
_CONTROL_FLOW = ("ParentCommand", "GeneratorExit")  # Raised to hand over, or to close a stream.
_HEAD = 500  # An error says what it is at its start.

_STATUSES = {
    **dict.fromkeys(("running", "pending", "in progress", "started", "queued", "processing"), Ending.RUNNING),
    **dict.fromkeys(("paused", "waiting", "interrupt", "interrupted", "requires action", "suspended"), Ending.PAUSED),
    **dict.fromkeys(("failed", "failure", "fail", "error", "errored", "crashed"), Ending.FAILED),
    "capped": Ending.CAPPED,
}


def names_a_cap(text: str) -> bool:
    return bool(_CAP.search(text[:_HEAD]) or _LIMIT_REACHED.match(text[:_HEAD].rpartition(":")[2]))


def is_pause(error: str) -> bool:
    return _PAUSE.match(error[:_HEAD]) is not None


def is_control_flow(error: str) -> bool:
    return error.startswith(_CONTROL_FLOW)


def ending_of_error(error: str) -> Ending:
    if is_pause(error):
        return Ending.PAUSED
    if names_a_cap(error):
        return Ending.CAPPED
    return Ending.TIMED_OUT if _TIMEOUT.search(error[:_HEAD]) else Ending.FAILED


def ending_of_status(status: str) -> Ending:
    """Platforms have many words for success, so any status that is not known to mean something else is one."""
    words = status.strip().lower().replace("_", " ").replace("-", " ")
    if words in _STATUSES:
        return _STATUSES[words]
    if "approval" in words:
        return Ending.PAUSED
    ending = ending_of_error(status)
    return Ending.FINISHED if ending is Ending.FAILED else ending


def asks_for_tools(finish_reason: object) -> bool:
    return isinstance(finish_reason, str) and finish_reason.lower().startswith(("tool", "function"))


def cut_off(finish_reason: object) -> Literal["length", "filter"] | None:
    """Whether a provider's finish reason says that the model was stopped in mid-reply."""
    reason = str(finish_reason).lower().replace("-", "_").rpartition(".")[2]  # Perhaps an enum's member.
    if reason in ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"):
        return "length"
    return "filter" if reason in ("content_filter", "content_filtered", "safety", "guardrail_intervened") else None
