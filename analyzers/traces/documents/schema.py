"""The plain list of steps. docs/steps.schema.json is generated from these types."""

from typing import Annotated, Any

from msgspec import Meta, Struct

Id = str | int | None
Count = Annotated[int, Meta(ge=0, le=2**40)] | None
Amount = Annotated[float, Meta(ge=0, le=1e15)] | None
Time = Annotated[str | float | None, Meta(description="ISO 8601 (UTC without a zone), or an epoch number")]
Error = Annotated[str | bool | dict[str, Any] | None, Meta(description="What went wrong, or true. Empty for none")]


def _about(description: str) -> Meta:
    return Meta(description=description)


class Timed(Struct, kw_only=True, omit_defaults=True):
    start: Time = None
    end: Time = None
    duration_ms: Annotated[Amount, _about("Enough where there is no start or end")] = None
    status: Annotated[str | None, _about("Such as ok, error, running, paused, TIMEOUT or limit reached")] = None
    error: Error = None


class PlainStep(Timed, kw_only=True, omit_defaults=True):
    """One thing that happened. It needs a kind, or a name that implies one, such as rag.prefetch."""

    kind: Annotated[
        str | None, _about("user, model, tool, handoff, retrieval, plan, cached-answer or forced-answer")
    ] = None
    name: Annotated[str | None, _about("Of the tool, the retriever, or the agent that a hand-off goes to")] = None
    source: Annotated[Any, _about("The agent that a hand-off comes from")] = None
    input: Annotated[Any, _about("What the user said, a model's messages, a tool's arguments, or a query")] = None
    output: Annotated[Any, _about("A model's text, a tool's result, or a list of passages with text and score")] = None
    scores: Annotated[list[float | None] | None, _about("Of the retrieved passages, in their order")] = None
    model: str | None = None
    input_tokens: Count = None
    output_tokens: Count = None
    cost: Annotated[Amount, _about("US dollars")] = None
    first_token_ms: Annotated[Amount, _about("Time to the first token")] = None
    finish_reason: Annotated[str | None, _about("The provider's, such as stop, length or content_filter")] = None
    calls_tools: Annotated[bool | None, _about("By default, whether a tool step follows this model step")] = None
    call_id: Id = None
    turn: Annotated[Count, _about("Tool steps with the same number ran in parallel")] = None
    sub_agent: Annotated[str | None, _about("The agent that took this step, if it is not the main one")] = None


class Header(Timed, kw_only=True, omit_defaults=True):
    """What a transcript and a list of steps have in common."""

    trace_id: Annotated[Id, _about("By default the request id, or else one derived from the content")] = None
    agent: Id = None
    instructions: Annotated[Any, _about("The system prompt")] = None
    tools: Annotated[list[str | dict[str, Any]] | None, _about("On offer: names, or definitions")] = None
    iterations: Annotated[Count, _about("As the platform counted them")] = None
    request_id: Id = None
    session_id: Id = None
    user_id: Id = None
    release: Annotated[str | int | float | None, _about("The version of the agent")] = None
    environment: str | None = None
    url: Annotated[str | None, _about("The run in its own platform; http or https")] = None


class PlainRun(Header, kw_only=True, omit_defaults=True):
    """One run of an agent, as a list of steps."""

    input: Annotated[Any, _about("The user's request, if no step holds it")] = None
    output: Annotated[Any, _about("The final answer, if no step holds it")] = None
    steps: Annotated[list[PlainStep], _about("In the order they began")]
    earlier: Annotated[list[PlainStep], _about("Earlier turns: a source of facts, not judged again")] = []
    exported: Annotated[bool, _about("Written by `agentrun export`: nothing is to be inferred")] = False
    gaps: Annotated[list[str], _about("What the trace lost, in words")] = []
    span_count: Annotated[Count, _about("Of the original trace")] = None
    has_root: Annotated[bool, _about("Whether the original trace had a root span")] = True
    silent_seconds: Annotated[Amount, _about("For a running run, how long nothing has arrived")] = None
