"""MLflow Tracing, exported as OTLP. It writes every attribute as JSON."""

from functools import partial
from typing import Any

from analyzers.traces.dialects.reading import Kind, Reading
from analyzers.traces.payloads import tokens_of
from analyzers.traces.span import Span
from analyzers.traces.values import as_name, dig, parsed

MARKERS = ("mlflow.spanType",)

_KINDS: dict[str, Kind] = {
    "AGENT": "agent",
    "CHAT_MODEL": "model",
    "LLM": "model",
    "TOOL": "tool",
    "RETRIEVER": "retrieval",
}


def read(span: Span) -> Reading:
    def get(key: str) -> Any:
        return None if (value := span.attributes.get(key)) == "null" else value

    given, returned = get("mlflow.spanInputs"), get("mlflow.spanOutputs")
    reading = Reading(kind=_KINDS.get(as_name(parsed(get("mlflow.spanType"))), "other"), input=given, output=returned)
    if reading.kind == "model":
        reading.tools = get("mlflow.chat.tools") or partial(dig, given, "tools")
        reading.instructions = parsed(get("instructions"))
        reading.model = parsed(get("mlflow.llm.model") or get("model"))
        reading.input_tokens, reading.output_tokens = tokens_of(get("mlflow.chat.tokenUsage"))
        reading.cost = dig(get("mlflow.llm.cost"), "total_cost")
    return reading
