"""Judges a call with arguments not seen before, which may still get only an old outcome."""

from collections import defaultdict

from analyzers.evidence.calls.arguments import changed
from analyzers.evidence.calls.error_text import TRACEBACK
from analyzers.evidence.progress import noise, signals, variation
from analyzers.evidence.progress.batches import Batches
from analyzers.evidence.progress.overlap import SeenPieces
from analyzers.evidence.progress.repeats import Manner
from analyzers.evidence.progress.trail import Trail

_COMPARED = 4  # Earlier tries that a call is held against; more would cost time and change little.
_SUBSTANTIAL = 80  # Characters. Shorter answers to different questions often agree by chance.
_VALUE = 12  # Characters: a number or a word.

Verdict = tuple[Manner, bool] | None  # How the call repeats and whether that is sure, or None if it does not.


class OtherCall:
    def __init__(self, trail: Trail, batches: Batches) -> None:
        self.trail, self._batches = trail, batches
        self._by_outcome: dict[object, list[int]] = defaultdict(list)
        self._recent: dict[object, list[int]] = defaultdict(list)
        self._pieces: dict[object, SeenPieces] = defaultdict(SeenPieces)

    def judge(self, index: int) -> None:
        trail, tried = self.trail, self._same_outcome(index)
        if tried and not trail.has_moved_on(tried[-1]):
            previous = tried[-1]
            verdict = (
                self._failed_alike(index, tried) if index in trail.failures else self._answered_alike(index, tried)
            )
        else:
            previous, verdict = self._overlap(index)
        if verdict:
            trail.note_repeat(index, verdict[0], previous, verdict[1])
        else:
            trail.note_new(index)

    def _same_outcome(self, index: int) -> list[int]:
        """The last few calls of this tool that got the same outcome, but for noise and echoes of their arguments."""
        trail = self.trail
        tool, arguments, failure = trail.calls[index].name, trail.arguments[index], trail.failures.get(index)
        text = None if index in trail.empties else trail.outcome(index)
        if failure and text and TRACEBACK in text:
            text = failure.text  # Its frames quote the code, which changes from try to try.
        exact = self._by_outcome[failure.kind if failure and failure.kind == "unknown-tool" else (tool, text)]
        tried = exact[-_COMPARED:]
        exact.append(index)
        if text and (failure or arguments.is_search or (arguments.has_payload and signals.is_still_wrong(text))):
            recent = self._recent[tool, failure is None]
            tried = tried or [earlier for earlier in recent[-_COMPARED:] if self._have_one_gist(earlier, index)]
            recent.append(index)
        return tried

    def _have_one_gist(self, earlier: int, index: int) -> bool:
        trail, asked = self.trail, self.trail.arguments[index]
        return noise.have_one_gist(trail.outcome(earlier), trail.arguments[earlier], trail.outcome(index), asked)

    def _failed_alike(self, index: int, tried: list[int]) -> Verdict:
        trail, failure, previous = self.trail, self.trail.failures[index], tried[-1]
        if trail.worked_since(previous):  # A slip that is made and mended now and then.
            return None
        # These complain of the call's form, whichever item it was about.
        if failure.kind == "unknown-tool" or "syntax" in failure.text.lower():
            return "failed", True
        if self._batches.is_next_item(index, tried):
            return None
        # An outage fails different requests alike.
        is_guessing = not (trail.gap(previous) or failure.transient)
        return "failed", (is_guessing or self._is_variation(index, tried)) and trail.last_wait < previous

    def _answered_alike(self, index: int, tried: list[int]) -> Verdict:
        trail, previous = self.trail, tried[-1]
        result, before, now = trail.result(index), trail.arguments[previous], trail.arguments[index]
        if trail.is_write(index):
            return self._wrote_in_vain(index, tried) if now.has_payload else None
        verdict = self._found_nothing(index, tried) if index in trail.empties else self._found_the_same(index, tried)
        if not verdict or trail.wrote_since(previous) or signals.is_pending(result):
            return None
        if len(result) < _SUBSTANTIAL and variation.asks_another_question_in_sql(before, now):
            return None
        return None if self._batches.is_next_item(index, tried) else verdict

    def _wrote_in_vain(self, index: int, tried: list[int]) -> Verdict:
        """Other text was handed over, and the tool passed the same judgement on it."""
        result = self.trail.result(index)
        if signals.is_still_wrong(result):
            return "unchanged", True
        says_something = len(result) >= _SUBSTANTIAL and not self.trail.is_acknowledged(index)
        return ("unchanged", False) if says_something and self._is_variation(index, tried) else None

    def _found_nothing(self, index: int, tried: list[int]) -> Verdict:
        trail, previous = self.trail, tried[-1]
        before, now = trail.arguments[previous], trail.arguments[index]
        if trail.worked_since(previous) or (trail.gap(previous) and not self._is_variation(index, tried)):
            return None
        if self._is_respelling(index, tried):
            return "empty", True
        if variation.only_counts_on(before, now):
            return None
        # Another host, region or name in code with nothing to show is an answer. Another query, period or page is not.
        names_another = any(variation.is_name(now.get(path, "")) for path in changed(before, now))
        return "empty", not names_another or (now.is_search and ".pattern" not in now)

    def _found_the_same(self, index: int, tried: list[int]) -> Verdict:
        result, before, now = self.trail.result(index), self.trail.arguments[tried[-1]], self.trail.arguments[index]
        substantial = len(result) >= _SUBSTANTIAL
        if now.is_search:
            return ("reworded", True) if substantial or self._is_variation(index, tried) else None
        if len(result) <= _VALUE or not now:
            return None
        if self._is_respelling(index, tried):
            return "reworded", True
        altered = [path for path in changed(before, now) if path in now]
        if (substantial or "[" in result) and all(
            now.is_position(path) or variation.is_prose(now[path]) for path in altered
        ):
            return "reworded", self._is_variation(index, tried)
        # Other things can have the same description, but hardly the same whole page.
        return ("reworded", False) if len(altered) == 1 and not signals.is_brief(result) else None

    def _is_respelling(self, index: int, tried: list[int]) -> bool:
        return any(
            variation.is_respelling(self.trail.arguments[earlier], self.trail.arguments[index]) for earlier in tried
        )

    def _is_variation(self, index: int, tried: list[int]) -> bool:
        return any(variation.are_alike(self.trail.arguments[earlier], self.trail.arguments[index]) for earlier in tried)

    def _overlap(self, index: int) -> tuple[int, Verdict]:
        trail = self.trail
        text, arguments = trail.result(index), trail.arguments[index]
        # A narrower SQL query tells which of the rows already seen match it.
        may_overlap = not arguments.is_sql if arguments.is_search else arguments.may_page and not arguments.has_payload
        if not may_overlap or index in trail.failures or len(text) < _SUBSTANTIAL:
            return index, None
        origin = self._pieces[trail.calls[index].name].add(index, text, arguments)
        if (
            origin is None
            or trail.wrote_since(origin)
            or (arguments.is_search and self._batches.is_next_item(index, [origin]))
        ):
            return index, None
        return origin, ("reworded" if arguments.is_search else "overlap", True)
