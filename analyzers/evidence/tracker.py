"""Follows the calls made for one request, and holds each against those before it."""

from collections import Counter, defaultdict

from analyzers.evidence import Evidence, signals
from analyzers.evidence import arguments as args
from analyzers.evidence.batches import Batches
from analyzers.evidence.failures import empties, failures
from analyzers.evidence.overlap import SeenPieces
from analyzers.evidence.repeats import Manner, Progress, Repeat
from analyzers.run import ToolCall

_COMPARED = 4  # Earlier tries that a call is held against; more would cost time and change little.
_MOVED_ON = 6  # After this many useful calls, meeting an old outcome again is a fresh start.
_SUBSTANTIAL = 80  # Characters. Shorter answers to different questions often agree by chance.
_NOISY = 8000  # Characters. Longer results are compared as they are.


class Tracker:
    def __init__(self, evidence: Evidence, arguments: list[args.Arguments], batches: Batches, found: Progress) -> None:
        self.calls, self.arguments, self.batches, self.found = evidence.calls, arguments, batches, found
        self.failures, self.empties = failures(evidence), empties(evidence)
        self.fewest = evidence.settings.loop_calls
        self.by_input: dict[object, list[int]] = defaultdict(list)
        self.by_outcome: dict[object, list[int]] = defaultdict(list)
        self.by_both: dict[object, int] = {}
        self.pieces: dict[object, SeenPieces] = defaultdict(SeenPieces)
        self.values_used: set[str] = set()
        self.useful: list[int] = []
        self.useful_by: dict[int, int] = {}  # How many calls had been useful once this one was over.
        self.writes = [-1]
        self.looked_at = 0  # How many of the useful calls have been looked at for being a write.
        self.last_wait = -1

    def follow(self, indexes: list[int]) -> None:
        uses = Counter(self.calls[index].name for index in indexes)
        for index in indexes:
            call, arguments = self.calls[index], self.arguments[index]
            asked = call.name, frozenset(arguments.items())
            same_input = self.by_input[asked] if call.arguments is not None else []
            twin = self.by_both.get((asked, call.result, call.error)) if same_input else None
            if twin is None and same_input and self._differs_only_in_noise(same_input[-1], index):
                twin = same_input[-1]
            if twin is not None:
                self._asked_again(index, twin)
            elif same_input:
                self._answer_changed(index, same_input)
            elif not (uses[call.name] >= self.fewest or index in self.failures) or not self._asked_otherwise(index):
                self._is_new(index)
            self.useful_by[index] = len(self.useful)
            self.by_both[asked, call.result, call.error] = index
            self.values_used.update(arguments.values())
            same_input.append(index)
        self.found.useful += self.useful

    def _is_new(self, index: int) -> None:
        if index not in self.failures and args.is_pause(self.arguments[index]):
            self._wait(index)
        elif not args.is_thought(self.arguments[index]):
            self.useful.append(index)

    def _wait(self, index: int) -> None:
        self.last_wait = index
        self.found.waits.append(index)

    def _repeat(self, index: int, manner: Manner, previous: int, sure: bool = True) -> bool:
        earlier = self.found.repeats.get(previous)
        origin = earlier.origin if earlier else previous
        if not _are_parallel(self.calls[origin], self.calls[index]):
            self.found.repeats[index] = Repeat(manner, origin, previous, self._gap(previous), sure)
        return True

    def _gap(self, since: int) -> int:
        return len(self.useful) - self.useful_by[since]

    def _last_write(self) -> int:
        for index in self.useful[self.looked_at :]:
            if index not in self.failures and self._is_write(index):
                self.writes.append(index)
        self.looked_at = len(self.useful)
        return self.writes[-1]

    def _is_write(self, index: int) -> bool:
        result, arguments = self.calls[index].result or "", self.arguments[index]
        return args.has_payload(arguments) or signals.is_receipt(result) or signals.is_silent(result, arguments)

    def _differs_only_in_noise(self, earlier: int, index: int) -> bool:
        before, after = _outcome(self.calls[earlier]), _outcome(self.calls[index])
        if abs(len(before) - len(after)) > 20 + len(after) // 50:
            return False
        return signals.without_noise(before) == signals.without_noise(after) or (
            index not in self.failures and signals.only_ids_differ(before, after, self.arguments[index])
        )

    def _answer_changed(self, index: int, same_input: list[int]) -> None:
        """The same question has a new answer. If nothing else was done meanwhile, the agent was waiting for it."""
        if index not in self.failures and not self._gap(same_input[-1]):
            for earlier in same_input:
                if earlier not in self.failures and self.found.repeats.pop(earlier, None):
                    self.found.waits.append(earlier)
            same_input.clear()
        self._is_new(index)

    def _asked_again(self, index: int, twin: int) -> None:
        result, arguments = self.calls[index].result or "", self.arguments[index]
        gap, waited = self._gap(twin), self.last_wait > twin
        if failure := self.failures.get(index):
            if signals.is_pending(failure.text) and not failure.transient:
                self._wait(index)
            elif gap <= _MOVED_ON:
                is_verdict = failure.kind in ("other", "input") and not failure.status and self._last_write() > twin
                self._repeat(index, "unchanged" if is_verdict else "failed", twin, sure=not waited)
        elif args.is_pause(arguments):
            self._wait(index)
        elif signals.only_ids_differ(self.calls[twin].result or "", result, arguments):
            if self._last_write() <= twin:
                self._repeat(index, "write", twin)
        elif signals.is_pending(result) and not args.has_payload(arguments):
            if waited or signals.is_brief(result):
                self._wait(index)
            elif not gap:
                self._repeat(index, "read", twin, sure=False)
        elif waited and not args.has_payload(arguments):
            self.found.waits.append(index)
        elif gap:
            self._came_back(index, twin)
        elif self._is_write(index):
            self._repeat(index, "write", twin, sure=not signals.is_stepwise(arguments, result))
        else:
            self._repeat(index, "empty" if index in self.empties else "read", twin)

    def _came_back(self, index: int, twin: int) -> None:
        """The same call got the same answer, with useful work in between."""
        result, arguments = self.calls[index].result or "", self.arguments[index]
        if self._last_write() > twin:
            if self._gap(twin) > _MOVED_ON:
                return
            if signals.is_still_wrong(result):
                self._repeat(index, "unchanged", twin)
            elif self._is_rewriting() and not (signals.is_all_good(result) or self._is_write(index)):
                self._repeat(index, "unchanged", twin, sure=False)
        elif self._is_write(index):
            if args.has_payload(arguments) and signals.is_receipt(result):
                self._repeat(index, "write", twin, sure=False)
        elif not self._is_menu(index):
            self._repeat(index, "empty" if index in self.empties else "redone", twin)

    def _is_rewriting(self) -> bool:
        """Whether the last two writes put different text in the same place."""
        before, after = (self.arguments[index] for index in self.writes[-2:])
        paths = args.changed(before, after)
        return self.writes[-2] >= 0 and all(
            args.is_position(path, after) or args.has_payload({path: after.get(path, "")}) for path in paths
        )

    def _is_menu(self, index: int) -> bool:
        """Whether the next call takes a fresh item from this result."""
        following = self.arguments[index + 1] if index + 1 < len(self.arguments) else {}
        result = self.calls[index].result or ""
        return any(len(value) > 2 and value not in self.values_used and value in result for value in following.values())

    def _asked_otherwise(self, index: int) -> bool:
        """Whether a call with new arguments only got an old outcome."""
        tried = self._same_outcome(index)
        if not tried or self._gap(tried[-1]) > _MOVED_ON:
            return self._overlaps(index)
        previous, arguments = tried[-1], self.arguments[index]
        result, failure = self.calls[index].result or "", self.failures.get(index)
        if failure and failure.kind == "unknown-tool":
            return self._repeat(index, "failed", previous)
        if not failure and self._is_write(index) and not signals.is_still_wrong(result):
            return False
        if not (failure and "syntax" in failure.text.lower()) and self.batches.is_next_item(index, tried):
            return False
        alike = any(args.are_alike(self.arguments[earlier], arguments) for earlier in tried)
        searching, in_a_row = args.is_search(arguments), not self._gap(previous)
        if failure:
            sure = alike or (in_a_row and (searching or not failure.transient))
            return self._repeat(index, "failed", previous, sure and self.last_wait < previous)
        if index in self.empties:
            return (alike or in_a_row) and self._repeat(index, "empty", previous)
        if args.has_payload(arguments):
            return self._repeat(index, "unchanged", previous)
        substantial = len(result) >= _SUBSTANTIAL
        reshaped = bool(arguments) and all(
            self.arguments[previous].get(path, value) == value for path, value in arguments.items()
        )
        if self._last_write() > previous or not (substantial or (reshaped and arguments) or (searching and alike)):
            return False
        return self._repeat(index, "reworded", previous, sure=alike or searching)

    def _same_outcome(self, index: int) -> list[int]:
        """The last few calls of this tool that got the same outcome, but for noise and echoes of their arguments."""
        call, arguments, failure = self.calls[index], self.arguments[index], self.failures.get(index)
        text = _outcome(call)
        keys = [(call.name, text)]
        if failure and failure.kind == "unknown-tool":
            keys = [("", "")]
        elif len(text) <= _NOISY and (
            failure or index in self.empties or args.is_search(arguments) or signals.is_still_wrong(text)
        ):
            keys.append((call.name, "~" + signals.without_noise(signals.without_echo(text, arguments))))
        tried = sorted({earlier for key in keys for earlier in self.by_outcome[key][-_COMPARED:]})
        for key in keys:
            self.by_outcome[key].append(index)
        return tried

    def _overlaps(self, index: int) -> bool:
        call, arguments = self.calls[index], self.arguments[index]
        if index in self.failures or len(call.result or "") < _SUBSTANTIAL or args.has_payload(arguments):
            return False
        searching = args.is_search(arguments)
        if not (searching or args.may_page(arguments)):
            return False
        text = call.result or ""
        if searching and len(text) <= _NOISY:
            text = signals.without_noise(signals.without_echo(text, arguments))
        origin = self.pieces[call.name, self._last_write()].add(index, text)
        if origin is None or (searching and self.batches.is_next_item(index, [origin])):
            return False
        return self._repeat(index, "reworded" if searching else "overlap", origin)


def _outcome(call: ToolCall) -> str:
    return call.result or "" if call.error is None else f"{call.error}\n{call.result or ''}"


def _are_parallel(first: ToolCall, second: ToolCall) -> bool:
    if first.turn is not None and first.turn == second.turn:
        return True
    # A millisecond's grace, since some clocks round.
    return first.end is not None and second.start is not None and second.start < first.end - 0.001
