"""Small builders of runs.

run(user("Where is order 7?"), call("get_order", {"id": 7}, {"status": "sent"}), reply("On its way."))
"""

import json
from itertools import count

from analyzers import ModelTurn, Run, ToolCall, UserMessage, diagnose

START = 1_800_000_000.0


def user(text, **fields):
    return UserMessage(text=text, **fields)


def reply(text, seconds=None, **fields):
    return _lasting(seconds, ModelTurn(text=text, **fields))


def turn(text=None, seconds=None, **fields):
    """The model turn that asks for the next call. `run` adds a bare one wherever it is left out."""
    return _lasting(seconds, ModelTurn(text=text, calls_tools=True, **fields))


def call(name, arguments=None, result=None, seconds=None, **fields):
    """A tool call. A result that is not text becomes JSON."""
    text = result if result is None or isinstance(result, str) else json.dumps(result)
    return _lasting(seconds, ToolCall(name=name, arguments=arguments, result=text, **fields))


def parallel(*calls):
    """Calls that one model turn asked for."""
    return calls


def run(*steps, **fields):
    """A run without times, like a transcript. Lists of steps are spliced in."""
    return Run(**{"trace_id": "t1", "agent": "helper", **fields}, steps=[s for group in _groups(steps) for s in group])


def timed(*steps, **fields):
    """A run whose steps follow one another, each lasting its `seconds`: one, unless it says otherwise."""
    now, placed = START, []
    for group in _groups(steps):
        for step in group:
            seconds = 0 if isinstance(step, UserMessage) else 1 if step.seconds is None else step.seconds
            step.start, step.end = now, now + seconds
        now = max(step.end for step in group)
        placed += group
    return Run(**{"trace_id": "t1", "agent": "helper", "start": START, "end": now, **fields}, steps=placed)


def findings(run, check, *context):
    """What one check finds. `context` is the settings and the history."""
    return [finding for finding in diagnose(run, *context).findings if finding.check == check]


def _lasting(seconds, step):
    if seconds is not None:
        step.start, step.end = START, START + seconds
    return step


def _groups(steps):
    """Copies of the steps, grouped by when they start, with every call numbered and led by a model turn."""
    asked, ids = False, count(1)
    for number, item in enumerate(_spliced(steps)):
        group = [step.__copy__() for step in (item if isinstance(item, tuple) else [item])]
        if isinstance(group[0], ToolCall):
            if not asked:
                yield [turn(sub_agent=group[0].sub_agent)]
            for step in group:
                step.turn, step.call_id = number, step.call_id or f"call-{next(ids)}"
        asked = isinstance(group[0], ModelTurn) and group[0].calls_tools
        yield group


def _spliced(steps):
    for item in steps:
        yield from _spliced(item) if isinstance(item, list) else [item]
