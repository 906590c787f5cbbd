"""A failed call among the calls around it."""

import re
from collections import Counter
from functools import cached_property

from analyzers.evidence import Evidence
from analyzers.evidence.calls.actions import action_of, is_write, name_words, subject_of
from analyzers.evidence.calls.failures import empties, failures
from analyzers.evidence.outcomes.recovery import is_other_item, items_of
from analyzers.evidence.text.english import stems

_REACH = 30  # Calls on either side of a failure that may belong to its batch.
_OUTAGES = ("auth", "permission", "address", "rate-limit", "timeout", "unavailable")


class FailedCall:
    """Other calls are known by their index in `evidence.calls`, and count only if they came before the answer."""

    def __init__(self, evidence: Evidence, index: int, answered_at: int) -> None:
        self._evidence = evidence
        self.index = index
        self.call = evidence.calls[index]
        self.action = action_of(evidence, self.call)
        self.is_write = is_write(evidence, self.call)
        self.subject = subject_of(evidence, self.call.name)
        self.name = stems(" ".join(name_words(self.call.name)))  # With its verb.
        self.failure = failures(evidence)[index]
        self.is_outage = self.failure.kind in _OUTAGES  # It says nothing about what was asked for.
        near = range(max(0, index - _REACH), min(len(evidence.calls), index + _REACH))
        self.around = [other for other in near if other != index and evidence.positions[other] < answered_at]
        self.worked = [other for other in self.around if other not in failures(evidence)]

    @cached_property
    def items(self) -> set[str]:
        return items_of(self._evidence, self.index)

    @cached_property
    def later(self) -> list[int]:
        """The calls that did or brought something after the failure."""
        calls, nothing = self._evidence.calls, empties(self._evidence)
        after = (other for other in self.worked if other > self.index)
        return [other for other in after if other not in nothing or action_of(self._evidence, calls[other]) != "read"]

    @cached_property
    def missing(self) -> set[str]:
        """If the same tool worked for other items, what sets this call apart from those."""
        if any("://" in item or item.count(" ") > 2 for item in self.items):
            return set()  # Pages and searches are leads to try, not items that the answer must cover.
        evidence = self._evidence
        same_tool = (other for other in self.worked if evidence.calls[other].name == self.call.name)
        siblings = [items_of(evidence, other) for other in same_tool if is_other_item(evidence, self.index, other)]
        # Where every argument also occurs in some other call, as a route's two ends do, it is the pair that is missing.
        return (self.items.difference(*siblings) or {" to ".join(sorted(self.items))}) if siblings else set()

    @property
    def has_stand_in(self) -> bool:
        """Whether another tool was turned to for the missing item alone."""
        calls = self._evidence.calls
        uses = Counter(calls[other].name for other in (self.index, *self.around))
        return any(
            uses[calls[other].name] == 1 and self.missing & items_of(self._evidence, other) for other in self.later
        )


def names(text: str, items: set[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(item)}(?!\w)", text) for item in items if item in text)
