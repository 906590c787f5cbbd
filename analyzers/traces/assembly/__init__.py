"""The spans of one run, as a Run."""

from collections.abc import Iterable, Sequence
from heapq import merge

from analyzers.run import Ending, ModelTurn, Phase, Run, Step, ToolCall, UserMessage
from analyzers.traces.assembly.content import name_of
from analyzers.traces.assembly.copies import fold_copies
from analyzers.traces.assembly.delegates import adopt_sub_agents, mark_delegates
from analyzers.traces.assembly.enclosing import enclosing_of, fill_from_enclosing
from analyzers.traces.assembly.ending import ending_of, is_over, roots_of
from analyzers.traces.assembly.header import header_of
from analyzers.traces.assembly.timeline import Timeline
from analyzers.traces.assembly.tree import STEP_KINDS, Node, tree_of
from analyzers.traces.assembly.unrolling import unrolled
from analyzers.traces.conversation import HISTORY_IS_ELSEWHERE, conversation_gaps
from analyzers.traces.dialects import gathered
from analyzers.traces.documents import read_document
from analyzers.traces.records import with_records
from analyzers.traces.span import DOCUMENT, DOCUMENT_SPAN, Span
from analyzers.traces.values import web_address

_TURNS_PER_AGENT = 1_000_000  # Keeps the turn numbers of different agents apart.


def build_run(spans: Iterable[Span], *, quiet: bool, history: Sequence[Span] = ()) -> Run | None:
    """None if the spans are no agent's.

    `quiet` says that none has arrived for a while. `history` is the conversation so far, where the provider keeps it.
    """
    spans = list(spans)
    for span in spans:
        if span.span_id == DOCUMENT_SPAN and isinstance(span.attributes.get(DOCUMENT), dict):
            run = read_document(span.attributes[DOCUMENT])
            run.trace_id = span.trace_id
            run.url = run.url or web_address(span.resource.get("agentrun.url"))
            return run
    spans, unplaced = with_records(spans)
    nodes = tree_of(gathered(spans))
    if not any(map(_is_an_agents, nodes)):
        return None
    fold_copies(nodes)
    adopt_sub_agents(nodes)
    run = _assemble(unrolled(nodes), quiet)
    run.spans = len(nodes)
    if unplaced:
        run.gaps.append("some log records belong to spans that have not arrived")
    if history and (before := build_run(history, quiet=True)):
        run.earlier = before.earlier + before.steps + run.earlier
        gaps = [gap for gap in run.gaps if gap != HISTORY_IS_ELSEWHERE] + before.gaps + conversation_gaps(run)
        run.gaps = list(dict.fromkeys(gaps))
    return run


def _is_an_agents(node: Node) -> bool:
    if "mcp.method.name" in node.span.attributes:
        return False  # An MCP server that is given no trace context makes a trace of each call.
    return node.kind not in (None, "other") or node.reading.phase not in (None, "plan")


def _assemble(nodes: list[Node], quiet: bool) -> Run:
    timelines = _timelines(nodes)
    gaps = [gap for timeline in timelines.values() for gap in timeline.gaps]
    main = timelines.pop(None)
    own = [node for node in nodes if node.delegate is None]
    steps = sorted((node for node in own if node.kind in STEP_KINDS), key=_start)
    roots = roots_of(nodes)
    enclosing = enclosing_of(own, steps, roots)
    run = header_of(own, roots)
    run.ending = Ending.RUNNING
    if is_over(roots, steps, main, quiet):
        run.ending, run.error = ending_of(nodes, enclosing, main)
    if run.ending is Ending.PAUSED:
        main.drop(main.unfinished_calls())  # They are waiting for approval, and have not run.
    elif main.latest.waiting and not any(node.kind == "tool" for node in nodes):
        main.add_unrecorded_calls()  # A bare client's last calls, whose results no model was given.
    run.steps, run.earlier = main.finish(), main.briefing.earlier
    run.instructions = "\n\n".join(main.briefing.instructions) or None
    run.tools = None if main.briefing.tools is None else list(main.briefing.tools.values())
    fill_from_enclosing(run, main.latest, enclosing)
    if timelines:
        run.steps = _interleave(run.steps, timelines, run.agent)
    run.start = min((node.span.start for node in nodes if node.span.start is not None), default=None)
    run.end = max((node.span.end for node in nodes if node.span.end is not None), default=None)
    run.gaps = list(dict.fromkeys(run.gaps + _span_gaps(nodes, run.steps) + gaps + conversation_gaps(run)))
    return run


def _start(item: Node | Step) -> float:
    return item.start or 0.0


def _timelines(nodes: list[Node]) -> dict[Node | None, Timeline]:
    handing_on = mark_delegates(nodes)
    timelines: dict[Node | None, Timeline] = {None: Timeline(0)}
    nodes = sorted(nodes, key=_start)
    last_turns = {node.delegate: node for node in nodes if node.kind == "model"}
    for node in nodes:
        if (timeline := timelines.get(node.delegate)) is None:
            timeline = timelines[node.delegate] = Timeline(len(timelines) * _TURNS_PER_AGENT)
        if node.reading.phase:
            timeline.steps.append(Phase(node.reading.phase, start=node.start, end=node.end))
        if node.kind == "model":
            timeline.add_turn(node, node is last_turns[node.delegate])
        elif node.kind == "tool":
            timeline.add_call(node, node in handing_on)
        elif node.kind == node.reading.kind and node.kind != "agent":
            timeline.add_other(node)
    return timelines


def _interleave(steps: list[Step], timelines: dict[Node | None, Timeline], main_agent: str) -> list[Step]:
    sequences = [steps]
    for delegate, timeline in timelines.items():
        owner = timeline.latest.node.owner if timeline.latest.node else ""
        name = owner if owner not in ("", main_agent) else name_of(delegate) if delegate else ""
        sequences.append(timeline.finish())
        for step in sequences[-1]:
            step.sub_agent = name
    return list(merge(*sequences, key=_start))


def _span_gaps(nodes: list[Node], steps: list[Step]) -> list[str]:
    gaps = [node.reading.gap for node in nodes if node.reading.gap]
    if cut := sum(node.span.dropped_attributes > 0 for node in nodes if node.kind in STEP_KINDS):
        gaps.append(
            f"{cut} of the spans lost attributes to the exporter's limit, so some messages and token counts are "
            "missing; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"
        )
    turns = [step for step in steps if isinstance(step, ModelTurn) and step.error is None and step.end is not None]
    shown = (step.result is not None if isinstance(step, ToolCall) else isinstance(step, UserMessage) for step in steps)
    if turns and not any(shown) and not any(turn.text or turn.input is not None for turn in turns):
        gaps.append("the trace has no prompts, tool results or answers; turn on content capture")
    return gaps
