"""How a run made of spans ended. Most frameworks leave the root's status at OK, whatever happened."""

from analyzers.run import Ending, ToolCall
from analyzers.traces.assembly.content import error_of, exception_of, output_of
from analyzers.traces.assembly.timeline import Timeline
from analyzers.traces.assembly.tree import STEP_KINDS, Node
from analyzers.traces.statuses import asks_for_tools, ending_of_error, ending_of_status, is_pause, names_a_cap
from analyzers.traces.values import as_name

_LONGEST_NOTICE = 200  # A framework's own "stopped at the limit" is a sentence. Anything longer is an answer.


def roots_of(nodes: list[Node]) -> list[Node]:
    """The root spans. A stray copy's trace has one too, but it does not speak for the run."""
    tops = [node for node in nodes if node.parent is None]
    traces = {node.trace for node in tops if node.span.parent_id or node.reading.kind != "model"}
    tops = [node for node in tops if node.trace in traces] or tops
    if roots := [node for node in tops if not node.span.parent_id]:
        return roots
    # A tool's server has a remote parent as well, so it takes all the model calls to lie under such a span.
    working = [node for node in tops if node.models_below or node.kind in ("model", "agent")]
    return working if all(node.span.local_root for node in working) else []


def is_over(roots: list[Node], steps: list[Node], timeline: Timeline, quiet: bool) -> bool:
    turn = timeline.latest.turn
    replied = turn is not None and not turn.calls_tools and not timeline.latest.calls and turn.end is not None
    if roots and all(root.end is not None for root in roots):
        only_steps = all(root.kind in STEP_KINDS for root in roots)
        return quiet or not only_steps or (replied and turn is not None and turn.error is None)
    if not quiet:
        return False
    around_all = set(steps[0].lineage()).intersection(steps[-1].lineage()) if steps else ()
    for node in around_all:
        # LangGraph's node for the model is often called `agent`, and labelled as one, but ends with each turn.
        if node.kind == "agent" and node.end is not None and (node.has_tool_below or error_of(node) is not None):
            return True
    return replied and not any(timeline.unanswered.values())


def ending_of(nodes: list[Node], enclosing: list[Node], timeline: Timeline) -> tuple[Ending, str]:
    for node in enclosing:
        status = as_name(node.reading.status)
        if status and (ending := ending_of_status(status)) not in (Ending.FINISHED, Ending.RUNNING, Ending.FAILED):
            return ending, "" if ending is Ending.PAUSED else status
    turn = timeline.latest.turn
    errors = [error for node in enclosing if (error := error_of(node)) is not None]
    if turn and turn.error is not None and not (errors and names_a_cap(errors[0])):
        return Ending.FAILED, turn.error or next(filter(None, errors), "")
    if errors:
        error = next(filter(None, errors), "")
        ending = ending_of_error(error)
        return ending, "" if ending is Ending.PAUSED else error
    if cap := _silent_cap(enclosing, timeline):
        return Ending.CAPPED, cap
    return (Ending.PAUSED if _is_paused(nodes, enclosing, timeline) else Ending.FINISHED), ""


def _silent_cap(enclosing: list[Node], timeline: Timeline) -> str:
    last = timeline.latest
    for node in enclosing:
        reason = as_name(node.reading.finish_reason)
        if reason and names_a_cap(reason):
            return reason
        if node.reading.forces_answer and last.node and last.node.parent is node:
            return "the agent ran out of steps and was made to answer"
        if last.turn and last.turn.calls_tools:
            if asks_for_tools(reason) and not last.waiting and _was_cut_off(timeline):
                return "the run was stopped while the model was still calling tools"
            for message in output_of(node.reading)[-1:]:
                notice = message.text if message.role == "assistant" and not message.requests else None
                if notice and len(notice) < _LONGEST_NOTICE and names_a_cap(notice):
                    return notice
    return ""


def _was_cut_off(timeline: Timeline) -> bool:
    """A run may be meant to end on a tool: after one step, or with a tool that it calls only at the end."""
    last = {id(call) for call in timeline.latest.calls}
    before = {step.name for step in timeline.steps if isinstance(step, ToolCall) and id(step) not in last}
    return bool(before) and any(call.name in before or call.error is not None for call in timeline.latest.calls)


def _is_paused(nodes: list[Node], enclosing: list[Node], timeline: Timeline) -> bool:
    last = timeline.latest
    if last.interrupted:
        return True
    if not (last.turn and last.turn.calls_tools):
        return False
    if any(node.span.events and is_pause(exception_of(node)) for node in nodes):
        return True
    agents = [node for node in enclosing if node.kind == "agent"]
    first_call = not any(isinstance(step, ToolCall) for step in timeline.steps)
    if last.waiting and ((agents and first_call) or any(node.kind == "tool" for node in nodes)):
        return True  # A framework runs what the model asks for, unless it needs approval.
    if any(ending_of_status(as_name(node.reading.finish_reason)) is Ending.PAUSED for node in agents):
        return True
    # OpenAI Agents only exports a span without an output for a call that is waiting.
    return bool(timeline.unfinished_calls()) and any("agent.name" in node.span.attributes for node in agents)
