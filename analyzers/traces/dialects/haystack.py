"""Haystack's own tracing: an agent's steps, and a pipeline's components."""

from functools import partial

from analyzers.traces.dialects.reading import Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_count, as_list, as_name, dig, first

MARKERS = (
    "haystack.agent.max_steps",
    "haystack.agent.step",
    "haystack.agent.step.llm.input",
    "haystack.agent.step.llm.output",
    "haystack.tool.name",
    "haystack.component.type",
)


def read(span: Span) -> Reading:
    attributes = span.attributes
    get = attributes.get
    given = first(attributes, span.name + ".input", "haystack.agent.input", "haystack.component.input")
    returned = first(attributes, span.name + ".output", "haystack.agent.output", "haystack.component.output")
    component = as_name(get("haystack.component.type"))
    if "haystack.tool.name" in attributes:
        error = as_name(dig(returned, "error")) if get("haystack.tool.error") else None
        return Reading(kind="tool", name=get("haystack.tool.name"), input=given, output=returned, error=error)
    if span.name == "haystack.agent.step.llm" or component.endswith("Generator"):
        meta = dig(next(iter(as_list(dig(returned, "replies"))), None), "meta")
        return Reading(
            kind="model",
            input=given,
            output=returned,
            tools=partial(dig, given, "tools"),
            model=dig(meta, "model"),
            input_tokens=dig(meta, "usage", "prompt_tokens"),
            output_tokens=dig(meta, "usage", "completion_tokens"),
            finish_reason=dig(meta, "finish_reason"),
        )
    if component.endswith("Retriever"):
        return Reading(kind="retrieval", name=get("haystack.component.name"), input=given, output=returned)
    if (limit := as_count(get("haystack.agent.max_steps"))) is not None:
        used_up = as_count(get("haystack.agent.steps_taken")) == limit
        reason = "tool_calls" if used_up else None  # It says no more when it runs out of steps.
        return Reading(
            kind="agent", input=given, output=returned, tools=get("haystack.agent.tools"), finish_reason=reason
        )
    return Reading()
