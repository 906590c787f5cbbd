"""Which calls brought new information or did new work, and which only repeated an earlier one."""

from collections import defaultdict
from itertools import pairwise

from msgspec import Struct

from analyzers.facts.calls import Call
from analyzers.facts.repeats import Judge
from analyzers.facts.sources import Sources
from analyzers.facts.trail import Repeat
from analyzers.run import ModelTurn, Run, ToolCall, UserMessage


class Progress(Struct):
    """A call in none of these is routine, such as a look at the menu between two items, or was not recorded."""

    repeats: dict[int, Repeat]  # By the call's number, in order.
    useful: list[Call]
    waits: list[Call]  # Pauses, and polls of something pending.


def track(run: Run, calls: list[Call], sources: Sources, loop_calls: int) -> Progress:
    found = Progress({}, [], [])
    for task in _tasks(run, calls):
        if len(task) <= loop_calls or not may_loop(task, loop_calls):  # As in most turns of a conversation.
            found.useful += task
            continue
        trail = Judge(sources).follow(task)
        found.repeats |= trail.repeats
        found.useful += trail.useful
        found.waits += trail.waits
    found.useful.sort(key=lambda call: call.number)
    return Progress(dict(sorted(found.repeats.items())), found.useful, found.waits)


def may_loop(calls: list[Call], loop_calls: int) -> bool:
    """A tool's first call can only be a repeat if it fails, which settles most runs without comparing anything."""
    return len(calls) - len({call.name for call in calls if not call.failure}) >= loop_calls


def is_recorded(call: Call) -> bool:
    return call.step.result is not None or (call.step.error is not None and call.step.arguments is not None)


def _tasks(run: Run, calls: list[Call]) -> list[list[Call]]:
    """The recorded calls of each request. What was fetched for one request may properly be fetched for the next."""
    tasks: dict[tuple[int, str, str], list[Call]] = defaultdict(list)
    open_tasks: dict[str, list[str]] = {}
    request, last_said, coming = 0, "", iter(calls)
    for before, step in pairwise([None, *run.steps]):
        if type(step) is ToolCall:
            if is_recorded(call := next(coming)):
                # Copies of one sub-agent that work at once cannot be told apart, so they share the calls out.
                handed = open_tasks.get(step.sub_agent) or [""]
                tasks[request, step.sub_agent, handed[(call.number - 1) % len(handed)]].append(call)
        elif type(step) is UserMessage:
            if step.sub_agent:
                open_tasks.setdefault(step.sub_agent, []).append(step.text)
            elif not (step.text == last_said and type(before) is ToolCall):  # Not a harness's nudge after each call.
                request, last_said = request + 1, step.text
        elif open_tasks and type(step) is ModelTurn:
            if not step.sub_agent:
                open_tasks.clear()
            elif not step.calls_tools:
                del open_tasks.get(step.sub_agent, [])[:1]
    return list(tasks.values())
