"""A run as a plain list of steps, which reads back as the same run."""

from typing import Any

import msgspec

from analyzers.run import Handoff, ModelTurn, Phase, Retrieval, Run, Step, ToolCall, UserMessage
from analyzers.traces.documents.schema import PlainRun, PlainStep


def dump_run(run: Run) -> dict[str, Any]:
    plain = PlainRun(
        trace_id=run.trace_id,
        agent=run.agent,
        status=run.ending.value,
        error=run.error or None,
        start=run.start,
        end=run.end,
        instructions=run.instructions,
        tools=msgspec.to_builtins(run.tools),
        iterations=run.iterations,
        request_id=run.request_id or None,
        session_id=run.session_id or None,
        user_id=run.user_id or None,
        release=run.release or None,
        environment=run.environment or None,
        url=run.url or None,
        steps=[_plain(step) for step in run.steps],
        earlier=[_plain(step) for step in run.earlier],
        exported=True,
        gaps=run.gaps,
        span_count=run.spans,
        has_root=run.has_root,
        silent_seconds=run.silent_seconds or None,
    )
    document: dict[str, Any] = msgspec.to_builtins(plain)
    return {"trace_id": run.trace_id, "agent": run.agent} | document


def _plain(step: Step) -> PlainStep:
    plain = PlainStep(start=step.start, end=step.end, sub_agent=step.sub_agent or None)
    if isinstance(step, UserMessage):
        plain.kind, plain.input = "user", step.text
    elif isinstance(step, ModelTurn):
        plain.kind, plain.output, plain.calls_tools = "model", step.text, step.calls_tools
        plain.model = step.model or None
        plain.input_tokens, plain.output_tokens, plain.cost = step.input_tokens, step.output_tokens, step.cost
        reason = step.cut_off or ("stop" if step.has_stopped else None)
        plain.finish_reason = "content_filter" if reason == "filter" else reason
        if step.first_token_seconds is not None:
            plain.first_token_ms = step.first_token_seconds * 1000
        if step.input is not None:
            plain.input = [
                {"role": message.role, "content": message.text}
                | ({"tool_call_id": message.call_id} if message.call_id else {})
                for message in step.input
            ]
    elif isinstance(step, ToolCall):
        plain.kind, plain.name, plain.input, plain.output = "tool", step.name, step.arguments, step.result
        plain.call_id, plain.turn = step.call_id or None, step.turn
    elif isinstance(step, Handoff):
        plain.kind, plain.name, plain.source = "handoff", step.target, step.source or None
    elif isinstance(step, Retrieval):
        plain.kind, plain.name, plain.input = "retrieval", step.name, step.query
        plain.output = msgspec.to_builtins(step.passages)
    elif isinstance(step, Phase):
        plain.kind = step.kind
    if isinstance(step, (ModelTurn, ToolCall)) and step.error is not None:
        plain.error = step.error or True
    return plain
