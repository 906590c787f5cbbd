"""Which calls brought new information or did new work, and which only repeated an earlier one.

Each request's calls are judged in order: by `SameCall` if the very call was made before, else by `OtherCall`. Both
note their verdicts on a `Trail`. How many repeats make a loop is for `analyzers.loop.series` to say.
"""

from collections import Counter, defaultdict
from itertools import pairwise

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.progress.batches import Batches
from analyzers.evidence.progress.other_call import OtherCall
from analyzers.evidence.progress.repeats import Progress
from analyzers.evidence.progress.same_call import SameCall
from analyzers.evidence.progress.trail import Trail
from analyzers.run import ModelTurn, ToolCall, UserMessage


@once
def progress(evidence: Evidence) -> Progress:
    found, arguments = Progress(), arguments_of(evidence)
    batches = Batches(evidence, arguments)
    for task in _tasks(evidence):
        if len(task) <= evidence.settings.loop_calls:  # Too few to loop, as in most turns of a conversation.
            found.useful += task
            continue
        trail = Trail(evidence, arguments, found)
        same_call, other_call = SameCall(trail), OtherCall(trail, batches)
        uses = Counter(trail.calls[index].name for index in task)
        for index in task:
            if not same_call.judge(index):
                can_loop = uses[trail.calls[index].name] >= evidence.settings.loop_calls or index in trail.failures
                (other_call.judge if can_loop else trail.note_new)(index)
            trail.close(index)
    return Progress(dict(sorted(found.repeats.items())), sorted(found.useful), sorted(found.waits))


def is_recorded(call: ToolCall) -> bool:
    return call.result is not None or (call.error is not None and call.arguments is not None)


def _tasks(evidence: Evidence) -> list[list[int]]:
    """The recorded calls of each request. What was fetched for one request may properly be fetched for the next."""
    tasks: dict[tuple[int, str, str], list[int]] = defaultdict(list)
    open_tasks: dict[str, list[str]] = {}
    request = index = 0
    said = ""
    for before, step in pairwise([None, *evidence.run.steps]):
        if isinstance(step, ToolCall):
            if is_recorded(step):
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
