"""What the calls made for one request have brought so far."""

from typing import Literal

from msgspec import Struct

from analyzers.facts.calls import Call
from analyzers.run import ToolCall

Manner = Literal[
    "failed",  # The same failure again.
    "empty",  # Nothing found again.
    "read",  # The same call and answer, with no progress since.
    "write",  # The same write.
    "move",  # A click or a scroll that led to nothing new.
    "redone",  # The same call and answer, after other work.
    "reworded",  # Other arguments, the same answer.
    "overlap",  # Only pieces of earlier answers.
    "unchanged",  # The same verdict after another edit.
]

MUCH_LATER = 4  # Useful calls between a call and its repeat before that looks like forgetting and not like routine.
_MOVED_ON = 6  # After this many useful calls, some with the same tool, meeting an old outcome again is a fresh start.


class Repeat(Struct, frozen=True):
    call: Call
    manner: Manner
    origin: Call  # The call that first got this outcome.
    previous: Call  # The last one that did.
    gap: int  # Useful calls since then.
    sure: bool  # False where an innocent reading is about as likely.


class Trail:
    def __init__(self) -> None:
        self.repeats: dict[int, Repeat] = {}
        self.useful: list[Call] = []
        self.waits: list[Call] = []
        self._steps: list[Call] = []  # The latest repeats, if they may be steps towards a goal.
        self._origins: dict[Call, Call] = {}
        self._useful_by: dict[Call, int] = {}  # How many calls had been useful once this one was over.
        self._last_worked: dict[str, int] = {}  # For each tool, its last call that brought something.
        self._last_write = 0

    def gap(self, since: Call) -> int:
        """How many useful calls have followed an earlier one."""
        return len(self.useful) - self._useful_by[since]

    def origin_of(self, call: Call) -> Call:
        return self._origins.get(call, call)

    def wrote_since(self, call: Call) -> bool:
        return self._last_write > call.number

    def waited_since(self, call: Call) -> bool:
        return bool(self.waits) and self.waits[-1].number > call.number

    def worked_since(self, call: Call) -> bool:
        """Whether the same tool has since brought something."""
        return self._last_worked.get(call.name, 0) > call.number

    def has_moved_on(self, since: Call) -> bool:
        return self.gap(since) > _MOVED_ON and self.worked_since(since)

    def note_new(self, call: Call) -> None:
        self.useful.append(call)
        if not call.failure and not call.is_empty:
            self._last_worked[call.name] = call.number
            for step in self._steps:  # They got somewhere.
                self.repeats.pop(step.number, None)
        self._steps.clear()
        if not call.failure and call.effect == "writes":
            self._last_write = call.number

    def note_repeat(self, call: Call, manner: Manner, previous: Call, sure: bool = True, is_step: bool = False) -> None:
        origin = self._origins[call] = self.origin_of(previous)
        if not _are_parallel(origin.step, call.step):
            self.repeats[call.number] = Repeat(call, manner, origin, previous, self.gap(previous), sure)
        self._steps = [*self._steps, call] if is_step else []

    def note_second_look(self, call: Call, first: Call) -> None:
        """It is no repeat. But if repeats follow, the series began with the first."""
        if first not in self._origins and self.gap(first) <= _MOVED_ON:
            self._origins[call] = first

    def note_polls(self, calls: list[Call]) -> None:
        """Their answer has changed by itself, so the agent was waiting for that, in whatever words it was told to."""
        self.waits += [call for call in calls if not call.failure and self.repeats.pop(call.number, None) is not None]

    def close(self, call: Call) -> None:
        self._useful_by[call] = len(self.useful)


def _are_parallel(first: ToolCall, second: ToolCall) -> bool:
    if first.turn is not None and (first.turn == second.turn or not first.sub_agent):
        return first.turn == second.turn
    # A millisecond's grace, since some clocks round.
    return first.end is not None and second.start is not None and second.start < first.end - 0.001
