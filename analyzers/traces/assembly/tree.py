"""The spans of a run as a tree, each with what its dialects made of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from analyzers.traces.dialects import read_span
from analyzers.traces.dialects.reading import Kind, Reading
from analyzers.traces.span import Span, normal_id

STEP_KINDS = ("model", "tool", "retrieval")


class Node(Struct, eq=False):
    span: Span
    trace: str  # Its id, normalised.
    reading: Reading
    kind: Kind | None  # The reading's, until the span turns out to be a copy or a wrapper.
    start: float | None
    end: float | None
    parent: "Node | None" = None
    step_above: "Node | None" = None  # The nearest ancestor that is an agent or a step.
    tool_above: "Node | None" = None
    models_below: int = 0
    has_tool_below: bool = False
    delegate: "Node | None" = None  # The tool span that a sub-agent's step lies under.
    copies: int = 0  # Other spans of the same step, which were folded into it.
    owner: str = ""  # The agent's name, as far as this span or one above it gives it.

    def lineage(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent


def tree_of(spans: Iterable[Span]) -> list[Node]:
    """Parents come before their children, and siblings in the order they began."""
    nodes: dict[tuple[str, str], Node] = {}
    for span in sorted(spans, key=_start_order):
        trace, reading = normal_id(span.trace_id), read_span(span)
        nodes[trace, span.span_id] = Node(span, trace, reading, reading.kind, span.start, span.end)
    children: dict[Node | None, list[Node]] = defaultdict(list)
    for node in nodes.values():
        node.parent = nodes.get((node.trace, node.span.parent_id))
        children[node.parent].append(node)
    ordered: dict[Node, None] = {}
    # Whatever no root leads to lies on a cycle of parents, or under one, and is cut loose.
    for top in (node for node in (*children[None], *nodes.values()) if node not in ordered):
        top.parent, pending = None, [top]
        while pending:
            if (node := pending.pop()) not in ordered:
                ordered[node] = None
                pending += children.get(node, ())[::-1]
    return list(ordered)


def _start_order(span: Span) -> tuple[float, float, str]:
    return span.start or 0.0, span.end or 0.0, "" if span.start is None else span.span_id


def relate(nodes: list[Node]) -> None:
    """Works out what lies above and below each node. Call it again after kinds have changed."""
    for node in nodes:
        agent = node.reading.agent
        parent = node.parent
        node.owner = agent if isinstance(agent, str) and agent else parent.owner if parent else ""
        node.models_below, node.has_tool_below = 0, False
        if parent:
            node.step_above = parent.step_above if parent.kind in (None, "other") else parent
            node.tool_above = parent if parent.kind in ("tool", "retrieval") else parent.tool_above
    for node in reversed(nodes):
        if parent := node.parent:
            parent.models_below += node.models_below + (node.kind == "model")
            if node.has_tool_below or node.kind == "tool":
                parent.has_tool_below = True
