"""Tells the next item of a batch from another try at the same thing."""

import re
from collections.abc import Sequence
from functools import cached_property

from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import Arguments, changed
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.progress.variation import moves_to_other_dates, words
from analyzers.run import ToolCall, UserMessage

_LISTED = re.compile(r"\b(\w+),|(?:, |\band |\bor |\b\d[.)] |^\W{1,4})(\w+)", re.MULTILINE)
_QUOTED_WORD = re.compile(r'"([a-z]+)"[,\]}]')
_BARE_LIST = re.compile(r"[\w-]++(?:, [\w-]++){2,}+\W*")
_LISTING = 20_000  # Characters of a result in which the items of a batch are looked for.


class Batches:
    """A batch works through items that were given or found. Another try makes its variation up."""

    def __init__(self, evidence: Evidence, arguments: list[Arguments]) -> None:
        self._evidence, self._arguments = evidence, arguments
        self._found: set[str] = set()  # The words of the calls that worked,
        self._found_in_lists: set[str] = set()
        self._calls_read = 0  # up to here.

    def is_next_item(self, index: int, earlier: Sequence[int]) -> bool:
        arguments, tried = self._arguments[index], [self._arguments[place] for place in earlier]
        last = tried[-1]
        if last.keys() != arguments.keys():
            return False
        if moves_to_other_dates(last, arguments):
            return True
        for path in changed(last, arguments):
            before = set(words(other.get(path, "").lower() for other in tried))
            new = [word for word in words([arguments[path]]) if word.lower() not in before]
            only_adds = set(words([last[path].lower()])) <= set(words([arguments[path].lower()]))
            if new and not only_adds and not arguments.is_position(path) and self._are_known(new, index):
                is_phrase = " " in arguments[path] and not arguments.runs_code
                if not is_phrase or any(self._names_an_item(word, earlier[-1]) for word in new):
                    return True
        return False

    def _are_known(self, new: list[str], index: int) -> bool:
        for place in range(self._calls_read, index):
            if place not in failures(self._evidence):
                result = (self._evidence.calls[place].result or "")[:_LISTING].replace("\\n", " ")
                self._found.update(words([result.lower(), *map(str.lower, self._arguments[place].values())]))
                self._found_in_lists.update(
                    words([result]) if _BARE_LIST.fullmatch(result) else _QUOTED_WORD.findall(result)
                )
        self._calls_read = max(index, self._calls_read)
        return all(word in self._found or word in self._given for word in map(str.lower, new))

    def _names_an_item(self, word: str, last_try: int) -> bool:
        """A reworded query borrows from the user and its last hits too, so only a name or a listed word counts."""
        is_name = not (word.isalpha() and word.islower()) and word not in (self._evidence.calls[last_try].result or "")
        return is_name or word in self._found_in_lists or word.lower() in self._given_in_lists

    @cached_property
    def _said(self) -> str:
        run = self._evidence.run
        return "\n".join(step.text for step in (*run.earlier, *run.steps) if isinstance(step, UserMessage)).lower()

    @cached_property
    def _given(self) -> set[str]:
        run = self._evidence.run
        results = (step.result or "" for step in run.earlier if isinstance(step, ToolCall))
        return set(words(map(str.lower, (self._said, run.instructions or "", *results))))

    @cached_property
    def _given_in_lists(self) -> set[str]:
        return {first or last for first, last in _LISTED.findall(self._said[-_LISTING:])}
