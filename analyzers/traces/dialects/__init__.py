"""Each sender's vocabulary for spans. A dialect is a module with `MARKERS` and `read(span) -> Reading | None`.

A span is read by every dialect of which it has a marker attribute, since instrumentations mix them. One that puts a
span's facts on its neighbours also has `gather(spans)`, which brings them together first.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any

from analyzers.traces.compact import expanded, is_compact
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
from analyzers.traces.dialects.reading import ABSENT, CONTENT_FIELDS, Reading, Reread, overlay, resolve
from analyzers.traces.span import Span

# Where two disagree the earlier wins, so the particular come before the general.
DIALECTS = (
    *(beeai, claude_code, crewai, dspy, gemini, haystack, litellm, mastra, mlflow, vercel, langsmith, adk, pydantic_ai),
    *(openinference, genai, openllmetry, langfuse),
)

_GATHERERS = {
    langfuse.STORED: langfuse.gather,
    "span.type": claude_code.gather,
    "hidden_params": litellm.gather,
    "mastra.span.type": mastra.gather,
}
_MARKERS = frozenset(marker for dialect in DIALECTS for marker in dialect.MARKERS)

_AI_LIBRARY = re.compile(
    r"(?<![a-z])(?:ai|adk|agents?|agno|llms?|rag)(?![a-z])|anthropic|autogen|bedrock|braintrust|claude|cohere|crewai"
    r"|dify|dspy|gemini|gen_?ai|groq|haystack|lang(?:chain|fuse|graph|smith|trace)|litellm|livekit|llama|mastra|mistral"
    r"|mlflow|openai|openinference|openlit|pipecat|semantic.?kernel|smolagents|strands|traceloop|vertex",
    re.IGNORECASE,
)
_AI_ATTRIBUTES = ("gen_ai.", "llm.")
_KIND_KEYS = ("gen_ai.operation.name", "openinference.span.kind", "llm.request.type", "ai.operationId")


def gathered(spans: list[Span]) -> list[Span]:
    for marker in sorted(_GATHERERS.keys() & set().union(*[span.attributes for span in spans])):
        spans = _GATHERERS[marker](spans)
    return spans


def read_span(span: Span) -> Reading:
    if not is_compact(span):
        return _read(span)
    # Its content is read again when it is wanted, since keeping it would undo the compaction.
    reading = _read(expanded(span))
    for field in CONTENT_FIELDS:
        if (value := getattr(reading, field)) and value is not ABSENT:
            setattr(reading, field, (partial if callable(value) else Reread)(_read_again, span, field))
    return reading


def _read_again(span: Span, field: str) -> Any:
    return resolve(getattr(_read(expanded(span)), field))


def _read(span: Span) -> Reading:
    if langfuse.STORED in span.attributes:
        span = langfuse.with_content(span)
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


def unread_scopes(spans: Iterable[Span]) -> Counter[str]:
    """Of spans that made no run: how many each AI library sent, which should have been read."""
    return Counter(span.scope or "an unnamed scope" for span in spans if _should_be_read(span))


def _should_be_read(span: Span) -> bool:
    kind = " ".join(str(span.attributes.get(key, "")) for key in _KIND_KEYS).lower()
    if "embed" in kind or "create_agent" in kind or "mcp.method.name" in span.attributes:
        return False  # Understood, and no run.
    return bool(_AI_LIBRARY.search(span.scope)) or any(key.startswith(_AI_ATTRIBUTES) for key in span.attributes)
