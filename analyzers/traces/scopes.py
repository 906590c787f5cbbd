"""Which of the spans that made no run came from an AI library, and so should have."""

import re
from collections import Counter
from collections.abc import Iterable

from analyzers.traces.span import Span

_AI_LIBRARY = re.compile(
    r"(?<![a-z])(?:ai|adk|agents?|agno|llms?|rag)(?![a-z])|anthropic|autogen|bedrock|braintrust|claude|cohere|crewai"
    r"|dify|dspy|gemini|gen_?ai|groq|haystack|lang(?:chain|fuse|graph|smith|trace)|litellm|livekit|llama|mastra|mistral"
    r"|mlflow|openai|openinference|openlit|pipecat|semantic.?kernel|smolagents|strands|traceloop|vertex",
    re.IGNORECASE,
)
_AI_ATTRIBUTES = ("gen_ai.", "llm.")
_KIND_KEYS = ("gen_ai.operation.name", "openinference.span.kind", "llm.request.type", "ai.operationId")


def unread_scopes(spans: Iterable[Span]) -> Counter[str]:
    """How many such spans each instrumentation scope sent."""
    return Counter(span.scope or "an unnamed scope" for span in spans if _should_be_read(span))


def _should_be_read(span: Span) -> bool:
    kind = " ".join(str(span.attributes.get(key, "")) for key in _KIND_KEYS).lower()
    if "embed" in kind or "create_agent" in kind or "mcp.method.name" in span.attributes:
        return False  # Understood, and no run.
    return bool(_AI_LIBRARY.search(span.scope)) or any(key.startswith(_AI_ATTRIBUTES) for key in span.attributes)
