"""What the calls made for one request have brought so far."""

from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import Arguments
from analyzers.evidence.calls.failures import empties, failures
from analyzers.evidence.progress import signals
from analyzers.evidence.progress.repeats import Manner, Progress, Repeat
from analyzers.run import ToolCall

_MOVED_ON = 6  # After this many useful calls, some with the same tool, meeting an old outcome again is a fresh start.


class Trail:
    def __init__(self, evidence: Evidence, arguments: list[Arguments], found: Progress) -> None:
        self.calls, self.arguments, self.found = evidence.calls, arguments, found
        self.failures, self.empties = failures(evidence), empties(evidence)
        self.last_worked: dict[str, int] = {}  # For each tool, its last call that brought something.
        self.last_wait = -1
        self._origins: dict[int, int] = {}
        self._useful_by: dict[int, int] = {}  # How many calls had been useful once this one was over.
        self._acknowledges: dict[str, bool] = {}
        self._writes = [-1, -1]
        self._looked_at = len(found.useful)  # The useful calls from here on may be writes.

    def result(self, index: int) -> str:
        return self.calls[index].result or ""

    def outcome(self, index: int) -> str:
        error = self.calls[index].error
        return self.result(index) if error is None else f"{error}\n{self.result(index)}"

    def gap(self, since: int) -> int:
        """How many useful calls have followed an earlier one."""
        return len(self.found.useful) - self._useful_by[since]

    def has_moved_on(self, since: int) -> bool:
        return self.gap(since) > _MOVED_ON and self.worked_since(since)

    def is_write(self, index: int) -> bool:
        """Judged by what went in and came out, since a tool's name can be anything."""
        return (self.arguments[index].has_payload and index not in self.empties) or self.is_acknowledged(index)

    def may_have_written(self, since: int) -> bool:
        """Besides plain writes, this counts a call that named a record, sent more than that and got it all back."""
        for index in self.found.useful[max(self._useful_by[since], len(self.found.useful) - _MOVED_ON) :]:
            arguments, result = self.arguments[index], "" if index in self.failures else self.result(index)
            sent = {value for path, value in arguments.items() if value and not arguments.is_position(path)}
            names_one = set() < set(self.arguments[since].values()) < sent or any(p.endswith("id") for p in arguments)
            if names_one and len(sent) > 1 and all(value in result for value in sent):
                return True
        return self.wrote_since(since)

    def is_acknowledged(self, index: int) -> bool:
        """Whether the call did something, as opposed to returning something."""
        result, arguments = self.result(index), self.arguments[index]
        if arguments.is_search or arguments.is_sql_write:
            return not arguments.is_search
        if result not in self._acknowledges:
            self._acknowledges[result] = signals.is_receipt(result) or signals.is_silent(result)
        return self._acknowledges[result]

    def writes(self) -> list[int]:
        """The useful writes so far, after two of -1 that stand for none."""
        unread = self.found.useful[self._looked_at :]
        self._writes += [index for index in unread if index not in self.failures and self.is_write(index)]
        self._looked_at += len(unread)
        return self._writes

    def wrote_since(self, index: int) -> bool:
        return self.writes()[-1] > index

    def worked_since(self, index: int) -> bool:
        return self.last_worked.get(self.calls[index].name, -1) > index

    def note_new(self, index: int) -> None:
        if index not in self.failures and self.arguments[index].is_pause:
            self.note_wait(index)
        elif not self.arguments[index].is_thought:
            self.found.useful.append(index)
            if index not in self.failures and index not in self.empties:
                self.last_worked[self.calls[index].name] = index

    def note_wait(self, index: int) -> None:
        self.last_wait = index
        self.found.waits.append(index)

    def note_second_look(self, index: int, first: int) -> None:
        """A second look can be no repeat. But if repeats follow, the series began with the first."""
        if first not in self._origins and self.gap(first) <= _MOVED_ON:
            self._origins[index] = first

    def note_repeat(self, index: int, manner: Manner, previous: int, sure: bool = True) -> None:
        origin = self._origins[index] = self._origins.get(previous, previous)
        if not _are_parallel(self.calls[origin], self.calls[index]):
            self.found.repeats[index] = Repeat(manner, origin, previous, self.gap(previous), sure)

    def close(self, index: int) -> None:
        self._useful_by[index] = len(self.found.useful)


def _are_parallel(first: ToolCall, second: ToolCall) -> bool:
    if first.turn is not None and (first.turn == second.turn or not first.sub_agent):
        return first.turn == second.turn
    # A millisecond's grace, since some clocks round.
    return first.end is not None and second.start is not None and second.start < first.end - 0.001
