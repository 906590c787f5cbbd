"""Claude Code, which the Claude Agent SDK runs too: its own spans and logs, and OpenInference's span around it."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from analyzers.traces.conversation import SESSION_BEGAN_EARLIER
from analyzers.traces.dialects.flattened import unflatten
from analyzers.traces.dialects.reading import Reading
from analyzers.traces.span import Event, Span
from analyzers.traces.values import as_count, as_name, first, shown

MARKERS = ("span.type", "openinference.span.kind")
EVENTS = ("claude_code.tool_result", "claude_code.assistant_response")

_INPUT_TOKENS = ("input_tokens", "cache_read_tokens", "cache_creation_tokens")
_REPLY_SECONDS = 1  # A reply is logged as its model call ends.


def read(span: Span) -> Reading | None:
    get = span.attributes.get
    if span.name.startswith("ClaudeAgentSDK.") and get("openinference.span.kind") == "AGENT":
        return Reading(
            output=partial(unflatten, span.attributes, "llm.output_messages."),
            model=get("llm.model_name"),
            input_tokens=get("llm.token_count.prompt"),
            output_tokens=get("llm.token_count.completion"),
            cost=get("llm.cost.total"),
            holds_loop=True,
        )
    if span.name == "claude_code.interaction":
        gap = SESSION_BEGAN_EARLIER if (as_count(get("interaction.sequence")) or 0) > 1 else None
        return Reading(kind="agent", input=shown(get("user_prompt")), gap=gap)
    if span.name == "claude_code.llm_request":
        texts = [shown(reply.get("response")) for reply in _events(span, "claude_code.assistant_response")]
        return Reading(
            kind="model",
            output=[{"role": "assistant", "content": texts}] if any(texts) else None,
            model=get("model"),
            input_tokens=sum(as_count(get(key)) or 0 for key in _INPUT_TOKENS) or None,
            output_tokens=get("output_tokens"),
            cost=get("cost_usd"),
            finish_reason=get("stop_reason"),
        )
    if span.name == "claude_code.tool":
        logged = next(iter(_events(span, "claude_code.tool_result")), {})
        outputs = (first(output, "output", "content", "diff") for output in _events(span, "tool.output"))
        return Reading(
            kind="tool",
            name=first(span.attributes, "gen_ai.tool.name", "tool_name"),
            input=logged.get("tool_input"),
            output=next(outputs, None),
            error=as_name(logged.get("error")) if logged.get("success") in ("false", False) else None,
        )
    return None


def gather(spans: list[Span]) -> list[Span]:
    """A tool's span includes the wait for a person's approval. Its real start and its error are on a child."""
    executions = {span.parent_id: span for span in spans if span.name == "claude_code.tool.execution"}
    return [
        replace(span, start=child.start, error=child.error) if (child := executions.get(span.span_id)) else span
        for span in spans
    ]


def addressee(spans: list[Span]) -> Callable[[Event], str]:
    """Finds the id of the span that a log record is about. The record itself only names the whole interaction."""
    tools = {as_name(s.attributes.get("tool_use_id")): s.span_id for s in spans if s.name == "claude_code.tool"}
    ends = sorted((span.end or 0.0, span.span_id) for span in spans if span.name == "claude_code.llm_request")

    def find(event: Event) -> str:
        if event.name == "claude_code.tool_result":
            return tools.get(as_name(event.attributes.get("tool_use_id")) or "none", "")
        time = event.time or 0.0
        after = bisect_left(ends, (time, ""))
        near = [(abs(end - time), span_id) for end, span_id in ends[max(after - 1, 0) : after + 1]]
        return min([(_REPLY_SECONDS, ""), *near])[1]

    return find


def _events(span: Span, name: str) -> list[dict[str, Any]]:
    return [event.attributes for event in span.events if event.name == name]
