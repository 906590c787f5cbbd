"""Judges a call with arguments not seen before, which may still get only an old outcome."""

from collections import defaultdict

from analyzers.evidence import arguments as args
from analyzers.evidence import noise, signals
from analyzers.evidence.batches import Batches
from analyzers.evidence.overlap import SeenPieces
from analyzers.evidence.repeats import Manner
from analyzers.evidence.trail import MOVED_ON, Trail

_COMPARED = 4  # Earlier tries that a call is held against; more would cost time and change little.
_SUBSTANTIAL = 80  # Characters. Shorter answers to different questions often agree by chance.

Verdict = tuple[Manner, bool] | None  # How the call repeats and whether that is sure, or None if it does not.


class OtherCall:
    def __init__(self, trail: Trail, batches: Batches) -> None:
        self.trail, self._batches = trail, batches
        self._by_outcome: dict[object, list[int]] = defaultdict(list)
        self._pieces: dict[object, SeenPieces] = defaultdict(SeenPieces)

    def judge(self, index: int) -> None:
        trail, tried = self.trail, self._same_outcome(index)
        if tried and trail.gap(tried[-1]) <= MOVED_ON:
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
        tool, text, arguments = trail.calls[index].name, trail.outcome(index), trail.arguments[index]
        failure = trail.failures.get(index)
        keys: list[object] = [(tool, text)]
        if failure and failure.kind == "unknown-tool":
            keys = [failure.kind]
        elif failure or index in trail.empties or args.is_search(arguments):
            keys.append((tool, noise.gist(text, arguments), "gist"))
        elif args.has_payload(arguments) and signals.is_still_wrong(text):
            keys.append((tool, noise.gist(text, {}), "gist"))
        tried = {earlier for key in keys for earlier in self._by_outcome[key][-_COMPARED:]}
        for key in keys:
            self._by_outcome[key].append(index)
        return sorted(tried)

    def _failed_alike(self, index: int, tried: list[int]) -> Verdict:
        trail, failure = self.trail, self.trail.failures[index]
        # These complain of the call's form, whichever item it was about.
        if failure.kind == "unknown-tool" or "syntax" in failure.text.lower():
            return "failed", True
        if self._batches.is_next_item(index, tried):
            return None
        # An outage fails different requests alike.
        is_guessing = not trail.gap(tried[-1]) and (args.is_search(trail.arguments[index]) or not failure.transient)
        return "failed", (is_guessing or self._is_variation(index, tried)) and trail.last_wait < tried[-1]

    def _answered_alike(self, index: int, tried: list[int]) -> Verdict:
        trail, previous = self.trail, tried[-1]
        result, arguments = trail.result(index), trail.arguments[index]
        if trail.is_write(index):
            is_another_try = args.has_payload(arguments) and signals.is_still_wrong(result)
            return ("unchanged", True) if is_another_try else None
        if trail.wrote_since(previous) or signals.is_pending(result) or self._batches.is_next_item(index, tried):
            return None
        alike, searching = self._is_variation(index, tried), args.is_search(arguments)
        if index in trail.empties:
            return ("empty", True) if alike or not trail.gap(previous) else None
        before = trail.arguments[previous]
        only_reshaped = bool(arguments) and all(before.get(path, value) == value for path, value in arguments.items())
        if len(result) >= _SUBSTANTIAL or only_reshaped or (searching and alike):
            return "reworded", alike or searching
        return None

    def _is_variation(self, index: int, tried: list[int]) -> bool:
        return any(args.are_alike(self.trail.arguments[earlier], self.trail.arguments[index]) for earlier in tried)

    def _overlap(self, index: int) -> tuple[int, Verdict]:
        trail = self.trail
        text, arguments = trail.result(index), trail.arguments[index]
        if index in trail.failures or len(text) < _SUBSTANTIAL or args.has_payload(arguments):
            return index, None
        searching = args.is_search(arguments)
        if not (searching or args.may_page(arguments)):
            return index, None
        seen = self._pieces[trail.calls[index].name, trail.writes()[-1]]
        origin = seen.add(index, noise.gist(text, arguments) if searching else text)
        if origin is None or (searching and self._batches.is_next_item(index, [origin])):
            return index, None
        return origin, ("reworded" if searching else "overlap", True)
