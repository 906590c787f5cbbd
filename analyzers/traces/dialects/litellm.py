"""What LiteLLM's `otel` callback adds to the GenAI conventions."""

from msgspec.structs import replace

from analyzers.traces.dialects.flattened import unflatten
from analyzers.traces.dialects.reading import Reading
from analyzers.traces.messages import read_messages
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_name, dig

MARKERS = ("litellm.call_id", "hidden_params")

_PROXY_REQUEST = "Received Proxy Server Request"


def read(span: Span) -> Reading:
    get = span.attributes.get
    reading = Reading(cost=dig(get("hidden_params"), "response_cost"))
    completions = map(as_dict, unflatten(span.attributes, "gen_ai.completion."))
    if calls := [completion["function_call"] for completion in completions if "function_call" in completion]:
        texts = [message.text for message in read_messages(get("gen_ai.output.messages")) if message.text]
        reading.output = [{"role": "assistant", "content": texts, "tool_calls": calls}]
    return reading


def gather(spans: list[Span]) -> list[Span]:
    """The proxy's request is around one model call, and not around a run. Without it, a run's calls can be joined."""
    routes = {as_name(span.attributes.get("http.route")) for span in spans if span.name == _PROXY_REQUEST} - {""}
    roots = [span for span in spans if not span.parent_id]
    if not roots or any(root.name != _PROXY_REQUEST and root.name.partition(" ")[2] not in routes for root in roots):
        return spans  # The caller's own trace is around it.
    return [replace(span, parent_id="") for span in spans if "hidden_params" in span.attributes]
