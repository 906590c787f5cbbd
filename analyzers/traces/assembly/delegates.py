"""Tells sub-agents from tools."""

from collections import deque

from analyzers.traces.assembly.content import input_of
from analyzers.traces.assembly.tree import STEP_KINDS, Node, relate
from analyzers.traces.conversation import question_in
from analyzers.traces.dialects.reading import resolve
from analyzers.traces.payloads import arguments_of
from analyzers.traces.values import as_dict, as_text

_MOST_AT_ONCE = 32  # Tool calls in flight that an agent is compared with.
_TEMPLATE_LENGTH = 200  # Characters that a hand-off may add to the task that it was given.


def adopt_sub_agents(nodes: list[Node]) -> None:
    """An agent that ran during a tool call, on a task from its arguments, lies under it, wherever its span was put."""
    if sum(node.kind == "agent" for node in nodes) < 2:
        return
    tools: deque[Node] = deque(maxlen=_MOST_AT_ONCE)
    for node in nodes:
        if node.kind == "tool":
            tools.appendleft(node)
        elif node.kind == "agent" and node.models_below and not node.tool_above:
            node.parent = next((tool for tool in tools if _was_called_by(node, tool)), node.parent)
    relate(nodes)


def _was_called_by(agent: Node, tool: Node) -> bool:
    if not (tool.start or 0.0) <= (agent.start or 0.0) < (agent.end or 0.0) <= (tool.end or 0.0):
        return False
    arguments = arguments_of(resolve(tool.reading.input))
    task = question_in(input_of(agent.reading))
    return bool(task) and (task == arguments or task in as_dict(arguments).values())


def mark_delegates(nodes: list[Node]) -> set[Node]:
    """Sets `delegate` on every step under a tool that calls a model. Returns the tools that only hand a task on."""
    inside: dict[Node, list[Node]] = {}
    for node in nodes:
        above = node.tool_above
        if above:
            node.delegate = above if above.models_below else above.delegate
            if node.delegate and node.kind in STEP_KINDS:
                inside.setdefault(node.delegate, []).append(node)
    return {tool for tool, steps in inside.items() if tool.kind == "tool" and _hands_on(tool, steps)}


def _hands_on(tool: Node, steps: list[Node]) -> bool:
    """A tool that fetches something itself and has a model sum it up is still a tool, and its result is evidence."""
    if any(step.kind != "model" for step in steps) or resolve(steps[0].reading.tools):
        return True
    given = sum(len(message.text or "") for message in input_of(steps[0].reading) if message.role != "system")
    return given <= len(as_text(resolve(tool.reading.input)) or "") + _TEMPLATE_LENGTH
