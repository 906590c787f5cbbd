"""Makes each step count once, where several spans describe it."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from analyzers.traces.assembly.content import error_of, output_of
from analyzers.traces.assembly.tree import Node, relate
from analyzers.traces.dialects.reading import overlay
from analyzers.traces.values import as_count

CLOCK_SLACK = 0.005  # Seconds. Two instrumentations round their times differently.
_MOST_AT_ONCE = 32  # Model calls in flight that a span is compared with.
_MOST_LAYERS = 8  # Instrumentations of one call. Further ones add nothing, and would nest without bound.


def fold_copies(nodes: list[Node]) -> None:
    relate(nodes)
    for fold in (_fold_outcomes, _fold_nested, _fold_overlapping):
        kinds = [node.kind for node in nodes]
        fold(nodes)
        if kinds != [node.kind for node in nodes]:
            relate(nodes)


def _absorb(keeper: Node, copy: Node) -> None:
    copy.kind = "other"
    keeper.copies += copy.copies + 1
    if keeper.copies <= _MOST_LAYERS:
        keeper.reading = replace(overlay(keeper.reading, copy.reading), error=keeper.reading.error)


def _fold_outcomes(nodes: list[Node]) -> None:
    """Where a step's start and its outcome are separate spans."""
    events = [node for node in nodes if node.reading.completes is not None]
    begun: dict[object, Node] = {}
    for node in sorted(events, key=lambda node: node.start or 0.0):
        if not node.reading.completes:
            begun[node.kind], node.end = node, None
        elif keeper := begun.get(node.kind):
            _absorb(keeper, node)
            keeper.end, keeper.reading.error = node.start, node.span.error


def _fold_nested(nodes: list[Node]) -> None:
    below: dict[Node, list[Node]] = defaultdict(list)
    for node in nodes:
        if node.step_above and node.step_above.kind != "agent" and node.kind not in (None, "other"):
            below[node.step_above].append(node)
    for outer, inner in reversed(below.items()):
        same = [node for node in inner if node.kind == outer.kind]
        if outer.kind == "model":
            if len(same) == 1 and not any(node.models_below for node in inner if node.kind == "agent"):
                _absorb(outer, same[0])
            elif same or any(node.kind == "agent" and node.models_below for node in inner):
                outer.kind = "other"  # A wrapper that was labelled a model call.
        elif not outer.models_below:
            if not outer.reading.call_id and len(same) > 1 and all(node.reading.call_id for node in same):
                outer.kind = "other"  # It only groups the calls of one turn.
                continue
            for node in same:  # A second record of the call, or its inner workings.
                node.kind = "other"
                if (node.reading.name or node.span.name) == (outer.reading.name or outer.span.name):
                    _absorb(outer, node)
                    if node is same[-1] and outer.span.error is None and outer.reading.error is None:
                        outer.reading.error = error_of(node)  # The outer one may have caught it.


def _fold_overlapping(nodes: list[Node]) -> None:
    """A client's own record of a call that the framework recorded too, under another parent or in another trace."""
    models = [node for node in nodes if node.kind == "model" and node.start is not None and node.end is not None]
    if len({(node.span.name, node.trace) for node in models}) < 2:
        return
    said = cache(_what_it_said)
    open_calls: deque[Node] = deque(maxlen=_MOST_AT_ONCE)
    for node in sorted(models, key=lambda node: node.start or 0.0):
        twin = next((other for other in reversed(open_calls) if _same_call(other, node, said)), None)
        if twin is None:
            open_calls.append(node)
            continue
        open_calls.remove(twin)
        if node.span.parent_id and not twin.span.parent_id:
            twin, node = node, twin
        _absorb(twin, node)


def _what_it_said(node: Node) -> int | None:
    messages = output_of(node.reading)
    names = tuple(request.name for message in messages for request in message.requests)
    words = names or tuple(message.text for message in messages if message.text)
    return hash(words) if words else None


def _same_call(outer: Node, inner: Node, said: Callable[[Node], int | None]) -> bool:
    if (inner.end or 0.0) > (outer.end or 0.0) + CLOCK_SLACK or (inner.start or 0.0) >= (outer.end or 0.0):
        return False
    if outer.trace == inner.trace and outer.span.name == inner.span.name:
        return False
    tokens = as_count(outer.reading.input_tokens), as_count(inner.reading.input_tokens)
    comparable = [pair for pair in ((said(outer), said(inner)), tokens) if all(pair)]
    if not comparable:
        return outer.trace != inner.trace or (outer.span.error is not None and inner.span.error is not None)
    return all(first == second for first, second in comparable)
