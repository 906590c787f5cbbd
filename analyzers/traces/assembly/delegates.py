"""Tells sub-agents from tools."""

from analyzers.traces.assembly.content import input_of
from analyzers.traces.assembly.tree import STEP_KINDS, Node
from analyzers.traces.dialects.reading import resolve
from analyzers.traces.values import as_text

_TEMPLATE_LENGTH = 200  # Characters that a hand-off may add to the task that it was given.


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
