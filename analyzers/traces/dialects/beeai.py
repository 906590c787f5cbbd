"""BeeAI's early instrumentation, which made a span of each event: a step's start, its outcome and its finish."""

import re

from analyzers.traces.dialects.reading import ABSENT, Reading
from analyzers.traces.span import Span

MARKERS = ("openinference.span.kind",)

_EVENT = re.compile(r"(agent|backend|tool)\.((?:\w+\.)+)(\w+)-\d+")  # Such as tool.search.wikipedia.start-12


def read(span: Span) -> Reading | None:
    match = "." in span.name and _EVENT.fullmatch(span.name)
    if not match:
        return None
    source, path, event = match.groups()
    if source == "agent" or event not in ("start", "success", "error"):
        return Reading(kind="other")
    if source == "backend":
        return Reading(completes=event != "start", output=ABSENT)  # It is sent as a message a token, and cut short.
    return Reading(name=path.split(".")[-2], input=span.attributes.get("tool.parameters"), completes=event != "start")
