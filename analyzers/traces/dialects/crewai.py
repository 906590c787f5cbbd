"""CrewAI under OpenInference. It has no model spans, but a task's output holds its messages."""

import re
from typing import Any

from analyzers.traces.dialects.reading import ABSENT, Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_list, as_name, dig, parsed

MARKERS = ("crew_key", "task_key")

_TOOL_NAME = re.compile(r"name='([^']+)'")
_NAMED_CREW = re.compile(r"(?![Cc]rew[._])(.+)\.kickoff")


def read(span: Span) -> Reading:
    get = span.attributes.get
    output = as_dict(parsed(get("output.value")))
    answer = [{"role": "assistant", "content": output["raw"]}] if "raw" in output else []
    if get("openinference.span.kind") != "AGENT":
        crew = _NAMED_CREW.fullmatch(span.name)
        return Reading(agent=crew and crew[1], output=answer or ABSENT)
    messages = as_list(output.get("messages"))
    asked = next((index for index, message in enumerate(messages) if _is_the_models(message)), len(messages))
    has_answer = bool(messages) and as_dict(messages[-1]).get("content") == output.get("raw")
    tools = (_TOOL_NAME.match(as_name(tool)) for tool in as_list(dig(get("input.value"), "tools")))
    return Reading(
        agent=get("graph.node.id"),
        input=messages[:asked] or output.get("description") or ABSENT,
        output=messages[asked:] + ([] if has_answer else answer) or ABSENT,
        tools=[tool[1] for tool in tools if tool] or None,
        holds_loop=True,
    )


def _is_the_models(message: Any) -> bool:
    return as_dict(message).get("role") not in ("system", "user")
