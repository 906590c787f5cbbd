"""DSPy under OpenInference. Its spans are named after methods, and its messages are written with `repr`."""

from typing import Any

from analyzers.traces.dialects.reading import ABSENT, Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_dict, as_list, as_name, dig, parsed, parsed_object

MARKERS = ("openinference.span.kind",)

_ANSWER_TOOLS = {"submit": "final_answer"}  # Elsewhere a tool of this name may well do something.


def read(span: Span) -> Reading | None:
    if not span.name.endswith((".__call__", ".acall")):
        return None
    get = span.attributes.get
    if get("openinference.span.kind") == "TOOL":
        name = get("tool.name") or span.name.rpartition(".")[0]
        return Reading(name=_ANSWER_TOOLS.get(as_name(name), name))
    request = dig(get("input.value"), "prompt")
    if not as_name(request).startswith("Request("):
        return None
    response = parsed_object(parsed(get("output.value"))) or {}
    message = as_dict(response.get("message"))
    return Reading(
        input=lambda: parsed_object(request) or [{}],  # Too long to parse is unread, and no question.
        output=[{**message, "parts": list(map(_renamed, as_list(message["parts"])))}] if "parts" in message else ABSENT,
        tools=lambda: list(map(_renamed, as_list(dig(parsed_object(request), "tools")))),
        input_tokens=dig(response, "usage", "input_tokens"),
        output_tokens=dig(response, "usage", "output_tokens"),
        finish_reason=response.get("finish_reason"),
    )


def _renamed(item: Any) -> Any:
    name = _ANSWER_TOOLS.get(as_name(as_dict(item).get("name")))
    return {**item, "name": name} if name else item
