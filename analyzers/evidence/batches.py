"""Tells the next item of a batch from another try at the same thing."""

import re
from collections.abc import Sequence

from analyzers.evidence import Evidence
from analyzers.evidence.arguments import Arguments, changed
from analyzers.evidence.failures import failures
from analyzers.evidence.variation import moves_to_other_dates, words
from analyzers.run import ToolCall, UserMessage

_LISTED = re.compile(r"\b(\w+),|(?:, |\band |\bor |^\W{1,4})(\w+)", re.MULTILINE)
_QUOTED_WORD = re.compile(r'"([a-z]+)"[,\]}]')
_LISTING = 20_000  # Characters of a result in which the items of a batch are looked for.


class Batches:
    """A batch works through items that were given or found. Another try makes its variation up."""

    def __init__(self, evidence: Evidence, arguments: list[Arguments]) -> None:
        self._evidence, self._arguments = evidence, arguments
        self._known: set[str] = set()
        self._listed: set[str] = set()
        self._calls_read = -1

    def is_next_item(self, index: int, earlier: Sequence[int]) -> bool:
        arguments, tried = self._arguments[index], [self._arguments[place] for place in earlier]
        last = tried[-1]
        if last.keys() != arguments.keys():
            return False
        if moves_to_other_dates(last, arguments):
            return True
        for path in changed(last, arguments):
            now = words([arguments[path]])
            before = {word.lower() for word in words(other.get(path, "") for other in tried)}
            new = [word for word in now if word.lower() not in before]
            replaces = not {word.lower() for word in words([last[path]])} <= {word.lower() for word in now}
            if (
                new
                and replaces
                and not arguments.is_position(path)
                and self._are_given(new, index, is_phrase=" " in arguments[path] and not arguments.runs_code)
            ):
                return True
        return False

    def _are_given(self, new: list[str], index: int, is_phrase: bool) -> bool:
        self._read_up_to(index)
        if not all(word.lower() in self._known for word in new):
            return False
        # A reworded query borrows the user's words too, so in a phrase only a name, a number or a listed word counts.
        return not is_phrase or any(not (word.isalpha() and word.islower()) or word in self._listed for word in new)

    def _read_up_to(self, index: int) -> None:
        run, failed = self._evidence.run, failures(self._evidence)
        texts = []
        if self._calls_read < 0:
            texts = [step.text for step in (*run.earlier, *run.steps) if isinstance(step, UserMessage)]
            self._listed = {(first or last).lower() for first, last in _LISTED.findall("\n".join(texts)[-_LISTING:])}
            texts += [
                run.instructions or "",
                *(step.result or "" for step in run.earlier if isinstance(step, ToolCall)),
            ]
        for place in range(max(self._calls_read, 0), index):
            if place not in failed:
                result = (self._evidence.calls[place].result or "")[:_LISTING].replace("\\n", " ")
                self._listed.update(_QUOTED_WORD.findall(result))
                texts += [result, *self._arguments[place].values()]
        self._calls_read = max(index, self._calls_read)
        self._known.update(words(text.lower() for text in set(texts)))
