"""Steps known by their name alone, as SentientOne names them, and run-wide facts that any root may carry."""

from analyzers.traces.dialects.reading import Kind, PhaseKind, Reading, overlay
from analyzers.traces.span import Span
from analyzers.traces.values import first

KINDS: dict[str, Kind] = {"rag.prefetch": "retrieval", "tool.execute": "tool"}
PHASES: dict[str, PhaseKind] = {
    "synthesis.forced": "forced-answer",
    "answer.cached": "cached-answer",
    "plan": "plan",
    "planning": "plan",
}


def applies(span: Span) -> bool:
    return span.is_root or span.name in KINDS or span.name in PHASES


def read(span: Span) -> Reading:
    attributes = span.attributes
    reading = Reading(
        kind=KINDS.get(span.name),
        phase=PHASES.get(span.name),
        request_id=first(attributes, "request_id", "request.id", "requestId"),
        iterations=first(attributes, "iterations", "agent.iterations", "iteration_count"),
        status=first(attributes, "run.status", "status"),
    )
    if reading.kind:
        reading.name = first(attributes, "tool.name", "tool_name", "tool", "name")
        reading.input = first(attributes, "input.value", "input", "arguments", "query")
        reading.output = first(attributes, "output.value", "output", "result", "documents")
        if reading.kind == "retrieval" and reading.output is None:
            scores = first(attributes, "scores", "top_score", "score")
            if scores is not None:
                reading.output = [{"text": "", "score": s} for s in (scores if isinstance(scores, list) else [scores])]
    return reading


def read_over(span: Span, reading: Reading) -> Reading:
    """Adds to what the span's dialects made of it."""
    if reading.kind == "other" and span.name in KINDS:
        reading.kind = None
    combined = overlay(reading, read(span))
    if combined.kind == "tool":
        combined.phase = None  # A tool may well be called `plan`.
    return combined
