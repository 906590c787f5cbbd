"""Each sender's vocabulary for spans. A dialect is a module with `MARKERS` and `read(span) -> Reading | None`.

A span is read by every dialect of which it has a marker attribute, since instrumentations mix them. One that puts a
span's facts on its neighbours also has `gather(spans)`, which brings them together first.
"""

from collections.abc import Callable
from functools import lru_cache

from analyzers.traces.dialects import (
    adk,
    beeai,
    claude_code,
    crewai,
    dspy,
    gemini,
    genai,
    haystack,
    langfuse,
    langfuse_rows,
    langsmith,
    litellm,
    mastra,
    mlflow,
    named_steps,
    openinference,
    openllmetry,
    pydantic_ai,
    vercel,
)
from analyzers.traces.dialects.reading import Reading, overlay
from analyzers.traces.span import Span

# Where two disagree the earlier wins, so the particular come before the general.
DIALECTS = (
    beeai,
    claude_code,
    crewai,
    dspy,
    gemini,
    haystack,
    litellm,
    mastra,
    mlflow,
    vercel,
    langsmith,
    adk,
    pydantic_ai,
    openinference,
    genai,
    openllmetry,
    langfuse,
)

_GATHERERS = {
    langfuse_rows.MARKER: langfuse_rows.gather,
    "span.type": claude_code.gather,
    "hidden_params": litellm.gather,
    "mastra.span.type": mastra.gather,
}
_MARKERS = frozenset(marker for dialect in DIALECTS for marker in dialect.MARKERS)


def gathered(spans: list[Span]) -> list[Span]:
    markers = {marker for span in spans for marker in _GATHERERS if marker in span.attributes}
    for marker in sorted(markers):
        spans = _GATHERERS[marker](spans)
    return spans


def read_span(span: Span) -> Reading:
    reading = None
    for read in _readers(_MARKERS.intersection(span.attributes)):
        if more := read(span):
            reading = more if reading is None else overlay(reading, more)
    if named_steps.applies(span):
        return named_steps.read(span) if reading is None else named_steps.read_over(span, reading)
    return reading or Reading()


@lru_cache(maxsize=256)
def _readers(markers: frozenset[str]) -> list[Callable[[Span], Reading | None]]:
    return [dialect.read for dialect in DIALECTS if not markers.isdisjoint(dialect.MARKERS)]
