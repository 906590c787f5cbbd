"""Which calls brought new information or did new work, and which only repeated an earlier one."""

from collections import Counter, defaultdict
from itertools import pairwise

from analyzers.evidence import Evidence, once
from analyzers.evidence.arguments import Arguments, flatten
from analyzers.evidence.batches import Batches
from analyzers.evidence.other_call import OtherCall
from analyzers.evidence.repeats import Progress
from analyzers.evidence.same_call import SameCall
from analyzers.evidence.trail import Trail
from analyzers.run import ModelTurn, ToolCall, UserMessage


@once
def arguments_of(evidence: Evidence) -> list[Arguments]:
    return [flatten(call.arguments) for call in evidence.calls]


@once
def progress(evidence: Evidence) -> Progress:
    found = Progress()
    batches = None
    for task in _tasks(evidence):
        if len(task) <= evidence.settings.loop_calls:
            found.useful += task
        else:
            batches = batches or Batches(evidence, arguments_of(evidence))
            _follow(task, Trail(evidence, arguments_of(evidence), found), batches, evidence.settings.loop_calls)
    return Progress(dict(sorted(found.repeats.items())), sorted(found.useful), sorted(found.waits))


def _follow(task: list[int], trail: Trail, batches: Batches, loop_calls: int) -> None:
    same_call, other_call = SameCall(trail), OtherCall(trail, batches)
    uses = Counter(trail.calls[index].name for index in task)
    for index in task:
        if not same_call.judge(index):
            if uses[trail.calls[index].name] >= loop_calls or index in trail.failures:
                other_call.judge(index)
            else:
                trail.note_new(index)
        trail.close(index)


def _tasks(evidence: Evidence) -> list[list[int]]:
    """The recorded calls of each request. What was fetched for one request may properly be fetched for the next."""
    tasks: dict[tuple[int, str, str], list[int]] = defaultdict(list)
    open_tasks: dict[str, list[str]] = {}
    request = index = 0
    said = ""
    for before, step in pairwise([None, *evidence.run.steps]):
        if isinstance(step, ToolCall):
            if step.result is not None or (step.error is not None and step.arguments is not None):
                # Copies of one sub-agent that work at once cannot be told apart, so they share the calls out.
                handed = open_tasks.get(step.sub_agent) or [""]
                tasks[request, step.sub_agent, handed[index % len(handed)]].append(index)
            index += 1
        elif isinstance(step, UserMessage):
            if step.sub_agent:
                open_tasks.setdefault(step.sub_agent, []).append(step.text)
            elif not (step.text == said and isinstance(before, ToolCall)):  # Not a harness's nudge after each call.
                request, said = request + 1, step.text
        elif open_tasks and isinstance(step, ModelTurn):
            if not step.sub_agent:
                open_tasks.clear()
            elif not step.calls_tools:
                del open_tasks.get(step.sub_agent, [])[:1]
    return list(tasks.values())
