"""OpenInference, the vocabulary of Arize Phoenix and of most frameworks' instrumentors."""

from functools import partial
from typing import Any

from analyzers.traces.dialects.flattened import unflatten
from analyzers.traces.dialects.reading import Kind, Reading, agent_in
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_name, dig, first, parsed, shown

MARKERS = ("openinference.span.kind",)

_KINDS: dict[str, Kind] = {"AGENT": "agent", "LLM": "model", "TOOL": "tool", "RETRIEVER": "retrieval"}
_MORE_THAN_TEXT = {
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.name",
    "llm.output_messages.1.message.role",
}


def read(span: Span) -> Reading:
    attributes = span.attributes
    get = attributes.get
    given, returned = get("input.value"), get("output.value")
    label = as_name(get("openinference.span.kind")).upper()
    reading = Reading(
        kind=_KINDS.get(label, None if label == "UNKNOWN" else "other"),
        agent=get("agent.name"),
        input=shown(given),
        output=shown(returned),
    )
    if reading.kind == "model" and "._prepare" in span.name:
        reading.kind = "other"  # LlamaIndex labels every method of a model's class as a model call.
    if reading.kind == "agent" and "tool.name" in attributes:
        reading.kind = "tool"  # LangChain's instrumentor takes anything with "agent" in its name for one.
    if "metadata" in attributes and (reading.kind != "other" or span.is_root):
        metadata = as_dict(parsed(attributes["metadata"]))
        reading.agent = reading.agent or agent_in(metadata.get, span.name)
        reading.call_id, reading.metadata = metadata.get("lc_tool_call_id"), metadata
    if reading.kind == "model":
        _read_model(span, reading)
    elif reading.kind == "tool":
        reading.name = get("tool.name")
        reading.call_id = reading.call_id or get("tool.id") or get("tool_call.id")
        if span.name.startswith("handoff") and reading.name is None:  # OpenAI Agents
            reading.hands_to = span.name.partition(" to ")[2] or "another agent"
    elif reading.kind == "retrieval":
        passages = unflatten(attributes, "retrieval.documents.") or get("retrieval.documents")
        # An empty list leaves no attribute, so a recorded query without documents found nothing.
        found_nothing = reading.input is not None and returned is None and span.error is None
        reading.output = passages or ([] if found_nothing else reading.output)
    elif "smolagents.max_steps" in attributes:
        reading.tools, reading.forces_answer = get("smolagents.tools_names"), True
    return reading


def _read_model(span: Span, reading: Reading) -> None:
    attributes = span.attributes
    get = attributes.get
    reading.tools = partial(_tools, attributes)
    reading.model = get("llm.model_name")
    reading.input_tokens, reading.output_tokens = get("llm.token_count.prompt"), get("llm.token_count.completion")
    reading.cost, reading.finish_reason = get("llm.cost.total"), get("llm.finish_reason")
    reading.request, reading.response = get("llm.invocation_parameters"), reading.output
    if span.dropped_attributes:
        # The SDK's limit on attributes took some of the flattened messages. The JSON is whole, if it is there at all.
        whole = isinstance(reading.input, str) and ('"role"' in reading.input or '"lc"' in reading.input)
        reading.input = reading.input if whole else None
    elif "llm.input_messages.0.message.role" in attributes or "llm.input_messages.1.message.role" in attributes:
        reading.input = partial(unflatten, attributes, "llm.input_messages.")
    else:
        reading.input = first(attributes, "llm.input_messages") or reading.input
    if not (span.dropped_attributes and reading.output) and not _has_hosted_tools(reading.output):
        reading.output = _output(attributes) or get("llm.output_messages") or _unlabelled(reading.output)
    for event in span.events:
        if event.name == "First Token Stream Event" and event.time is not None and span.start is not None:
            reading.first_token_seconds = event.time - span.start


def _output(attributes: dict[str, Any]) -> list[Any]:
    """A message of which only the role is left was hidden, or never came."""
    text = attributes.get("llm.output_messages.0.message.content")
    if shown(text) and attributes.keys().isdisjoint(_MORE_THAN_TEXT):
        return [{"role": "assistant", "content": text}]  # The usual case, without a pass over every attribute.
    return [message for message in unflatten(attributes, "llm.output_messages.") if len(as_dict(message)) > 1]


def _unlabelled(output: Any) -> Any:
    """LlamaIndex writes its message as `assistant: text`."""
    return output.removeprefix("assistant: ") if isinstance(output, str) else output


def _has_hosted_tools(response: object) -> bool:
    """The flattened messages leave out searches that the provider ran, which are the answer's sources."""
    return isinstance(response, str) and any(sign in response for sign in ('_search_call"', '"server_tool_use"'))


def _tools(attributes: dict[str, Any]) -> Any:
    listed = [dig(tool, "tool", "json_schema") for tool in unflatten(attributes, "llm.tools.")]
    return listed or dig(attributes.get("llm.invocation_parameters"), "tools")
