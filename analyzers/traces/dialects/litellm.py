"""What LiteLLM's `otel` callback adds to the GenAI conventions."""

from msgspec.structs import replace

from analyzers.traces.dialects.flattened import unflatten
from analyzers.traces.dialects.reading import Reading
from analyzers.traces.messages import read_messages
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_name, dig

MARKERS = ("litellm.call_id", "hidden_params")

_PROXY_ROOT = "Received Proxy Server Request"


def read(span: Span) -> Reading:
    get = span.attributes.get
    reading = Reading(cost=dig(get("hidden_params"), "response_cost"))
    if as_name(get("gen_ai.operation.name") or get("llm.request.type")) in ("acompletion", "aresponses"):
        reading.kind = "model"
    completions = map(as_dict, unflatten(span.attributes, "gen_ai.completion."))
    if calls := [completion["function_call"] for completion in completions if "function_call" in completion]:
        texts = [entry.text for entry in read_messages(get("gen_ai.output.messages")) if entry.text]
        reading.output = [{"role": "assistant", "content": texts, "tool_calls": calls}]
    return reading


def gather(spans: list[Span]) -> list[Span]:
    """The proxy's request is around one model call, and not around a run. Without it, a run's calls can be joined."""
    requests = {span.span_id for span in spans if span.name == _PROXY_ROOT and not span.parent_id}
    if not requests:
        return spans
    calls = (span for span in spans if "gen_ai.request.model" in span.attributes)
    return [replace(span, parent_id="") if span.parent_id in requests else span for span in calls]
