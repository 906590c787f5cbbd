"""LangSmith's runs: in its OpenTelemetry mode, or as the decoder keeps its native ones."""

from functools import partial
from typing import Any

from analyzers.traces.dialects.reading import ABSENT, Kind, Reading, agent_in
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_name, as_time, dig, first, parsed

PREFIX = "langsmith.run."  # Before each field of a native run.
MARKERS = ("langsmith.span.kind", PREFIX + "run_type")

_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool", "retriever": "retrieval"}


def read(span: Span) -> Reading:
    reading = _read_native(span) if PREFIX + "run_type" in span.attributes else _read_otel(span)
    label = as_name(first(span.attributes, *MARKERS)).lower()
    reading.kind = _KINDS.get(label, "agent" if label == "chain" and not span.parent_id else "other")
    if reading.kind == "tool":
        reading.input = _only(reading.input, "input")
        reading.output = _only(reading.output, "output")
    if reading.output in ("{}", {}) and reading.kind != "retrieval":
        reading.output = ABSENT  # It failed, has not ended, or hides its content.
    return reading


def _only(value: Any, key: str) -> Any:
    """LangSmith wraps whatever is not a dictionary in one."""
    wrapper = as_dict(parsed(value))
    return wrapper[key] if wrapper.keys() == {key} else value


def _read_otel(span: Span) -> Reading:
    get = span.attributes.get
    return Reading(
        agent=agent_in(lambda name: get("langsmith.metadata." + name), span.name),
        input=get("gen_ai.prompt"),
        output=get("gen_ai.completion"),
        # The status is often OK on a run that failed.
        error="" if any(event.name == "exception" for event in span.events) else None,
    )


def _read_native(span: Span) -> Reading:
    def get(name: str) -> Any:
        return span.attributes.get(PREFIX + name)

    extra = as_dict(get("extra"))
    metadata = as_dict(get("metadata")) or as_dict(extra.get("metadata"))
    first_token = as_time(get("first_token_time"))
    for event in span.events:
        if first_token is None and event.name == "new_token":
            first_token = event.time
    return Reading(
        agent=agent_in(metadata.get, span.name),
        metadata=metadata,
        input=get("inputs"),
        output=get("outputs"),
        tools=dig(extra, "invocation_params", "tools") or partial(dig, get("inputs"), "tools"),
        call_id=extra.get("tool_call_id"),
        model=metadata.get("ls_model_name"),
        input_tokens=get("prompt_tokens") or None,
        output_tokens=get("completion_tokens") or None,
        cost=get("total_cost"),
        first_token_seconds=None if first_token is None or span.start is None else first_token - span.start,
        status="paused" if as_name(get("status")).lower() == "interrupted" else None,
    )
