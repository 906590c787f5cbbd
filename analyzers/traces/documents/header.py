"""The fields around a transcript's messages or a list of steps."""

import re
from typing import Any, TypeVar

import msgspec

from analyzers.run import Ending, Run
from analyzers.traces.documents.schema import Header, Timed
from analyzers.traces.limits import BadInput
from analyzers.traces.messages import text_of
from analyzers.traces.payloads import tools_of
from analyzers.traces.statuses import ending_of_error, ending_of_status
from analyzers.traces.values import as_name, as_text, as_time, dig, web_address

T = TypeVar("T", bound=Header)

# What platforms and people are likely to write instead, once camelCase is undone.
_ALIASES = {
    "start": ("start_time", "started_at", "timestamp", "created_at"),
    "end": ("end_time", "ended_at", "finished_at", "completed_at"),
    "duration_ms": ("latency_ms",),
    "trace_id": ("run_id", "id"),
    "agent": ("agent_name",),
    "session_id": ("conversation_id", "thread_id"),
    "instructions": ("system", "system_prompt", "system_instruction"),
    "finish_reason": ("stop_reason",),
    "iterations": ("iteration_count",),
    "kind": ("type",),
    "input": ("arguments", "args", "query", "question"),
    "output": ("result", "answer", "passages", "documents"),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
    "first_token_ms": ("ttft_ms", "time_to_first_token_ms"),
    "scores": ("retrieval_scores",),
}
_CANONICAL = {alias: name for name, aliases in _ALIASES.items() for alias in aliases}
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CONTENT_FIELDS = ("input", "output", "instructions")


def canonical(record: dict[str, Any]) -> dict[str, Any]:
    """No-code platforms fill an unset field with empty text, which counts as absent."""
    fields: dict[str, Any] = {}
    aliased: dict[str, Any] = {}
    for key, value in record.items():
        name = key if key.islower() else _CAPITAL.sub("_", key).lower()
        into, name = (aliased, _CANONICAL[name]) if name in _CANONICAL else (fields, name)
        if value is not None and (value != "" or name in _CONTENT_FIELDS):
            into.setdefault(name, value)
    return aliased | fields


def validated(fields: dict[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(str(error).replace("`$.", "`")) from None


def times_of(timed: Timed, where: str = "") -> tuple[float | None, float | None]:
    start, end = as_time(timed.start), as_time(timed.end)
    for name, given, time in (("start", timed.start, start), ("end", timed.end, end)):
        if given is not None and time is None:
            raise BadInput(f"`{where}{name}` must be an ISO 8601 time or an epoch number")
    if timed.duration_ms is not None:
        if start is not None and end is None:
            end = start + timed.duration_ms / 1000
        elif end is not None and start is None:
            start = end - timed.duration_ms / 1000
    return start, end


def error_of(timed: Timed) -> str | None:
    if timed.error:
        return "" if timed.error is True else as_name(dig(timed.error, "message")) or as_text(timed.error)
    ending = ending_of_status(timed.status) if timed.status else None
    return "" if ending is Ending.FAILED else timed.status if ending in (Ending.TIMED_OUT, Ending.CAPPED) else None


def run_from(header: Header) -> Run:
    """A run that still lacks its steps."""
    start, end = times_of(header)
    if start is None and header.duration_ms:
        start, end = 0.0, header.duration_ms / 1000
    error = error_of(header)
    ending = ending_of_status(header.status) if header.status else Ending.FINISHED
    if error is not None and ending in (Ending.FINISHED, Ending.FAILED):
        ending = ending_of_error(error)
    return Run(
        trace_id=as_name(header.trace_id),
        agent=as_name(header.agent).strip() or "agent",
        instructions=header.instructions if isinstance(header.instructions, str) else text_of(header.instructions),
        tools=tools_of(header.tools),
        ending=ending,
        error=error or "",
        start=start,
        end=end,
        iterations=header.iterations,
        environment=header.environment or "",
        session_id=as_name(header.session_id),
        user_id=as_name(header.user_id),
        release="" if header.release is None else str(header.release),
        request_id=as_name(header.request_id),
        url=web_address(header.url),
    )
