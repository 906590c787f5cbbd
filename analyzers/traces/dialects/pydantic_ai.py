"""What pydantic-ai adds to the GenAI conventions, and what its older versions wrote instead."""

from analyzers.traces.dialects.reading import Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_list, dig, parsed

MARKERS = ("final_result", "all_messages_events", "tool_arguments", "tool_response", "model_request_parameters")


def read(span: Span) -> Reading:
    get = span.attributes.get
    if "model_request_parameters" in span.attributes:
        events = [as_dict(event) for event in as_list(parsed(get("events")))]
        given = [{"tool_call_id": e.get("id"), **e} for e in events if e.get("event.name") != "gen_ai.choice"]
        return Reading(
            input=given or None,
            output=[event for event in events if event.get("event.name") == "gen_ai.choice"] or None,
            tools=lambda: dig(get("model_request_parameters"), "function_tools"),
        )
    if "agent_name" in span.attributes:
        result = as_dict(parsed(get("final_result")))
        deferred = result.keys() >= {"calls", "approvals"}
        return Reading(
            kind="agent",
            agent=get("agent_name"),
            output=None if deferred else get("final_result"),
            status="paused" if deferred else None,
        )
    return Reading(input=get("tool_arguments"), output=get("tool_response"))
