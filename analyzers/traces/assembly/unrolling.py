"""Gives each model turn a node, where one span stands for a whole loop of turns and tools."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from analyzers.traces.assembly.content import input_of, name_of, output_of
from analyzers.traces.assembly.copies import CLOCK_SLACK
from analyzers.traces.assembly.tree import Node, relate
from analyzers.traces.dialects.reading import Reading
from analyzers.traces.messages import ChatMessage, ToolRequest
from analyzers.traces.span import Span

_SHORTEST_TURN = 0.05  # Seconds. A span that goes on this long after its tools has called the model again.
_TICK = 1e-6  # Keeps a turn behind a tool that took no time.


def unrolled(nodes: list[Node]) -> list[Node]:
    below: dict[Node | None, list[Node]] = defaultdict(list)
    for node in nodes:
        if node.kind in ("model", "tool"):
            below[node.step_above].append(node)
    more: list[Node] = []
    for node in nodes:
        more.append(node)
        if node.reading.holds_loop or (node.kind == "model" and node in below):
            more += _turns_of(node, sorted(below[node], key=lambda step: step.start or 0.0))
    if len(more) > len(nodes):
        relate(more)
    return more


def _turns_of(node: Node, steps: list[Node]) -> list[Node]:
    if any(step.kind == "model" for step in steps) or node.kind not in ("model", "agent"):
        return []
    told = output_of(node.reading)
    tells_all = sum(len(message.requests) for message in told) >= len(steps)
    if not node.reading.holds_loop and (tells_all if told else _ends_with(node, steps[-1])):
        node.end = steps[0].start or node.end  # Older ADK keeps the model's span open while its tools run.
        return []
    if not tells_all or not told:
        told = [*_requests_for(steps), *(told[-1:] or [ChatMessage("assistant")])]
    reading = node.reading
    if node.kind == "model" and told[-1].requests:
        reading.status = "the client reached its maximum number of tool calls"  # So it did not run these.
        told[-1], reading.finish_reason = replace(told[-1], requests=[]), "tool_calls"
    turns = list(_turns(node, told, deque(steps)))
    if turns:  # The span's counts, and its failure if it is a model's, are those of its last turn.
        last = turns[-1]
        last.reading = replace(reading, kind="model", input=last.reading.input, output=last.reading.output)
        if node.kind == "model":
            last.span, node.kind = node.span, "agent"
    return turns


def _ends_with(node: Node, tool: Node) -> bool:
    return (node.end or 0.0) - (tool.end or 0.0) < _SHORTEST_TURN


def _requests_for(tools: list[Node]) -> list[ChatMessage]:
    """Tools that ran without a pause between them were asked for together."""
    turns: list[ChatMessage] = []
    busy_until = float("-inf")
    for tool in tools:
        if (tool.start or 0.0) > busy_until + CLOCK_SLACK:
            turns.append(ChatMessage("assistant", ""))
        turns[-1].requests.append(ToolRequest(name_of(tool)))
        busy_until = max(busy_until, tool.end or 0.0)
    return turns


def _turns(node: Node, told: list[ChatMessage], tools: deque[Node]) -> Iterator[Node]:
    """Each turn lasts from the end of the tools before it to the start of its own."""
    given = input_of(node.reading)
    if node.kind == "agent" and not any(message.role == "system" for message in given):
        given = []  # Only the question, and not all that the model was given.
    has_results = any(message.role == "tool" for message in told)
    names = {request.name for message in told for request in message.requests}
    start, first = node.start, 0
    for index, message in enumerate(told):
        is_last = index == len(told) - 1
        if message.role != "assistant":
            first = index + 1
        elif message.requests or is_last or told[index + 1].role != "assistant":  # Else it leads up to a call.
            for_others = names - {request.name for request in message.requests}  # A cached call has no span.
            own = [tools.popleft() for _ in message.requests if tools and name_of(tools[0]) not in for_others]
            end = own[0].start if own else node.end if is_last else start
            reading = Reading(kind="model", output=told[first : index + 1], tools=node.reading.tools)
            if given and (has_results or not first):
                reading.input = partial(_history, node.reading, told, first)
            yield Node(Span(node.span.trace_id, ""), node.trace, reading, "model", start, end, parent=node)
            start = max((tool.end + _TICK for tool in own if tool.end is not None), default=end)
            first = index + 1


def _history(reading: Reading, told: list[ChatMessage], count: int) -> list[ChatMessage]:
    return input_of(reading) + told[:count]
