"""Tells hand-offs from tool calls. A model asks for both in the same way."""

import re
from collections.abc import Iterable, Mapping

from analyzers.run import Handoff, Step, ToolCall
from analyzers.traces.values import as_dict, as_name, first

_TOOL = re.compile(r"(?:handoff-)?(?:transfer|hand_?off)(?:_back)?_to_(.+)|hand_?off", re.IGNORECASE)
_PERSON = re.compile(r"human|person|live|operator|representative|staff|user|^agent$", re.IGNORECASE)
_TARGET_KEYS = ("agent_name", "to_agent", "agent")
_NOTE_KEYS = {*_TARGET_KEYS, "reason", "message", "context", "summary", "task", "task_description"}


def with_handoffs(steps: Iterable[Step], speakers: Mapping[int, str]) -> list[Step]:
    """The steps, with each call that passed the conversation on as a Handoff. `speakers` names each turn's agent."""
    converted, holder = [], ""
    for step in steps:
        if isinstance(step, ToolCall) and (match := _TOOL.fullmatch(step.name)) and step.error is None:
            turn = step.turn or 0
            source, successor = speakers.get(turn, ""), speakers.get(turn + 1, "")
            took_over = bool(source and successor) and source != successor
            target = successor if took_over else as_name(first(as_dict(step.arguments), *_TARGET_KEYS)) or match[1]
            if took_over or _goes_to_an_agent(step, target):
                step = Handoff(target, source or holder, start=step.start, end=step.end, sub_agent=step.sub_agent)
        if isinstance(step, Handoff):
            holder = step.target
        converted.append(step)
    return converted


def _goes_to_an_agent(call: ToolCall, target: str) -> bool:
    """A transfer to a person is work that the agent did, and so is `transfer_to_savings(amount=50)`."""
    if not target or _PERSON.search(target):
        return False
    return target.lower().endswith("agent") or as_dict(call.arguments).keys() <= _NOTE_KEYS
