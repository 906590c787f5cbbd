"""Judges a call whose tool and arguments have been seen before."""

import re
from collections import defaultdict

from analyzers.evidence.calls.arguments import changed
from analyzers.evidence.progress import noise, signals, variation
from analyzers.evidence.progress.repeats import MUCH_LATER
from analyzers.evidence.progress.trail import Trail

_CODE = re.compile(r"\w\(|\s=\s|[{};]$", re.MULTILINE)
_VERDICTS = ("command", "input", "other")  # Kinds of failure that may judge the agent's edits, as a test run does.
_FIGURE = re.compile(r"\D{0,20}[\d.]{1,12}\D{0,10}")


class SameCall:
    def __init__(self, trail: Trail) -> None:
        self.trail = trail
        self._by_input: dict[object, list[int]] = defaultdict(list)
        self._by_both: dict[object, int] = {}

    def judge(self, index: int) -> bool:
        """Note what the call brought, or return False if it has not been made before."""
        call = self.trail.calls[index]
        if call.arguments is None and (index in self.trail.failures or self.trail.is_acknowledged(index)):
            return False  # It may have been about anything.
        asked = call.name, frozenset(self.trail.arguments[index].items())
        earlier, seen = self._by_input[asked], bool(self._by_input[asked])
        twin = self._by_both.get((asked, call.result, call.error))  # The last time it got this very answer.
        if twin is None and seen and self._differs_only_in_noise(earlier[-1], index):
            twin = earlier[-1]
        if seen and (twin is None or self._is_another_reading(index, twin, earlier[-1])):
            self._answer_changed(index, earlier)
        elif twin is not None and index in self.trail.failures:
            self._failed_again(index, twin)
        elif twin is not None:
            self._answered_again(index, twin)
        self._by_both[asked, call.result, call.error] = index
        earlier.append(index)
        return seen

    def _differs_only_in_noise(self, earlier: int, index: int) -> bool:
        trail = self.trail
        before, after = trail.outcome(earlier), trail.outcome(index)
        if index in trail.failures and len(before) == len(after):
            before, after = noise.without_random_ids(before), noise.without_random_ids(after)
        return noise.are_same(before, after) or (index not in trail.failures and self._is_a_copy(index, earlier))

    def _is_a_copy(self, index: int, earlier: int) -> bool:
        return noise.only_ids_differ(self.trail.result(earlier), self.trail.result(index), self.trail.arguments[index])

    def _is_another_reading(self, index: int, twin: int, last: int) -> bool:
        """Whether a figure that moves by itself has only come back to an old value."""
        return twin != last and not self.trail.gap(last) and bool(_FIGURE.fullmatch(self.trail.result(index)))

    def _answer_changed(self, index: int, earlier: list[int]) -> None:
        """If nothing was written meanwhile, the agent was waiting for this, in whatever words it was told to."""
        trail = self.trail
        if index not in trail.failures and not trail.wrote_since(earlier[-1]):
            for poll in earlier:
                if poll not in trail.failures and poll in trail.found.repeats:
                    del trail.found.repeats[poll]
                    trail.found.waits.append(poll)
            earlier.clear()
        trail.note_new(index)

    def _failed_again(self, index: int, twin: int) -> None:
        trail, failure = self.trail, self.trail.failures[index]
        if signals.is_too_early(failure.text):
            trail.note_wait(index)
        elif not trail.has_moved_on(twin):
            is_verdict = failure.kind in _VERDICTS and not failure.status and trail.wrote_since(twin)
            # After real work, the same call may be about something else: the next page's cookie banner.
            sure = trail.last_wait < twin and (trail.gap(twin) < 2 or failure.kind not in ("not-found", "timeout"))
            trail.note_repeat(index, "unchanged" if is_verdict else "failed", twin, sure)

    def _answered_again(self, index: int, twin: int) -> None:
        trail = self.trail
        result, arguments, waited = trail.result(index), trail.arguments[index], trail.last_wait > twin
        may_poll = arguments.runs_code or not arguments.has_payload
        last = trail.found.repeats.get(twin)
        if last and last.manner in ("read", "write") and not (last.gap or trail.gap(twin) or waited):
            trail.note_repeat(index, last.manner, twin, last.sure)  # Nothing has happened since the last verdict.
        elif arguments.is_pause:
            trail.note_wait(index)
        elif self._is_a_copy(index, twin):
            if signals.is_pending(result) and self._asks_after_a_job(index):
                trail.note_wait(index)
            elif not trail.wrote_since(twin):  # With work in between, a bare record may be the next of a queue.
                trail.note_repeat(index, "write", twin, sure=trail.is_write(index) or not trail.gap(twin))
        elif may_poll and signals.is_pending(result):
            if waited or signals.is_brief(result):
                trail.note_wait(index)
            elif not trail.gap(twin):  # A whole record that happens to be pending, perhaps.
                trail.note_repeat(index, "read", twin, sure=False)
        elif may_poll and waited:
            trail.found.waits.append(index)
        elif trail.gap(twin):
            self._came_back(index, twin)
        elif trail.is_acknowledged(index) and not signals.is_still_wrong(result):
            trail.note_repeat(index, "write", twin, sure=not signals.is_stepwise(arguments, result))
        else:
            trail.note_repeat(index, "empty" if index in trail.empties else "read", twin)

    def _asks_after_a_job(self, index: int) -> bool:
        """Whether the call names something that another tool has just reported as pending."""
        trail = self.trail
        others = (other for other in trail.found.useful[-3:] if trail.calls[other].name != trail.calls[index].name)
        pending = " ".join(filter(signals.is_pending, map(trail.result, others)))
        return len(trail.arguments[index]) == 1 and all(value in pending for value in trail.arguments[index].values())

    def _came_back(self, index: int, twin: int) -> None:
        """The same call got the same answer, with useful work in between."""
        trail, arguments = self.trail, self.trail.arguments[index]
        if trail.wrote_since(twin) and self._is_the_same_verdict(index, twin):
            trail.note_repeat(index, "unchanged", twin)
        elif trail.is_acknowledged(index) and arguments.has_payload and trail.gap(twin) >= MUCH_LATER:
            trail.note_repeat(index, "redone", twin)
        elif trail.may_have_written(twin) or trail.is_acknowledged(index) or self._is_clock_or_menu(index, twin):
            trail.note_second_look(index, twin)
        else:
            trail.note_repeat(index, "empty" if index in trail.empties and arguments.is_search else "redone", twin)

    def _is_the_same_verdict(self, index: int, twin: int) -> bool:
        trail, result = self.trail, self.trail.result(index)
        if signals.is_still_wrong(result):
            return not trail.has_moved_on(twin)
        is_neutral = not (signals.is_all_good(result) or trail.is_acknowledged(index))
        return is_neutral and result == trail.result(twin) and self._rewrote_code()

    def _rewrote_code(self) -> bool:
        """Whether the last two writes put different code in the same place."""
        first, second = self.trail.writes()[-2:]
        before, after = self.trail.arguments[first], self.trail.arguments[second]
        texts = [after.get(path, "") for path in changed(before, after) if not after.is_position(path)]
        return first >= 0 and bool(texts) and all(map(_CODE.search, texts)) and variation.are_alike(before, after)

    def _is_clock_or_menu(self, index: int, twin: int) -> bool:
        """Whether the result's time moved on, or the next call takes another item from it than last time."""
        trail = self.trail
        if trail.result(index) != trail.result(twin):
            return True
        if index + 1 == len(trail.calls):
            return False
        now, then = (set(variation.words(trail.arguments[place + 1].values())) for place in (index, twin))
        same_tool = trail.calls[index + 1].name == trail.calls[twin + 1].name
        return same_tool and any(len(word) > 1 and word in trail.result(index) for word in now - then)
