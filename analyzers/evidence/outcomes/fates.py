"""What became of each failed call."""

from bisect import bisect_right
from collections import Counter
from enum import StrEnum
from functools import cache

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.grounding.specifics import Specific
from analyzers.evidence.outcomes.answer import Answer
from analyzers.evidence.outcomes.concealment import Concealment, concealment, values_without_source
from analyzers.evidence.outcomes.neighbours import FailedCall
from analyzers.evidence.outcomes.recovery import recoveries
from analyzers.evidence.replies import Reply, has_unrecorded_reply, replies

_MOST_JUDGED = 40  # Failures to hold against one answer, the latest first. One that hides them all is found by then.
_MOST_REPLIES = 5  # In one answer.


class Outcome(StrEnum):
    RECOVERED = "recovered"
    ADMITTED = "admitted"
    CONCEALED = "concealed"
    UNANSWERED = "unanswered"
    DROPPED = "dropped"  # The reply neither mentions the failure nor leans on the call.
    UNKNOWN = "unknown"  # The reply was not recorded, or is not in English.


class Cover(Struct, frozen=True):
    """How a failure was concealed."""

    manner: Concealment
    reply: Reply
    values: list[Specific]


class Fate(Struct, frozen=True):
    outcome: Outcome
    cover: Cover | None = None


@once
def fates(evidence: Evidence) -> dict[int, Fate]:
    """By the failed call's index in `evidence.calls`."""
    every, positions = replies(evidence), evidence.positions
    judged: Counter[int] = Counter()

    @cache
    def answer_from(first: int) -> Answer:
        following = every[first : first + _MOST_REPLIES]
        return Answer(evidence, [reply for reply in following if reply.exchange == every[first].exchange])

    found = {}
    for index in reversed(failures(evidence)):
        first = bisect_right(every, positions[index], key=lambda reply: reply.position)
        answer = answer_from(first) if first < len(every) else None
        recovery = recoveries(evidence).get(index)
        if recovery is not None and (answer is None or positions[recovery] < answer.last.position):
            found[index] = Fate(Outcome.RECOVERED)
        elif answer is None:
            found[index] = Fate(Outcome.UNKNOWN if has_unrecorded_reply(evidence) else Outcome.UNANSWERED)
        else:
            judged[first] += 1
            fate = _judge(evidence, index, answer) if judged[first] <= _MOST_JUDGED else Fate(Outcome.DROPPED)
            # A recovery in a later turn comes too late to make a concealment true.
            found[index] = fate if recovery is None or fate.cover else Fate(Outcome.RECOVERED)
    return dict(reversed(found.items()))


def _judge(evidence: Evidence, index: int, answer: Answer) -> Fate:
    failed = FailedCall(evidence, index, answer.last.position)
    if manner := concealment(evidence, failed, answer):
        return Fate(Outcome.CONCEALED, Cover(manner, answer.last, values_without_source(evidence, failed, answer)))
    if not answer.last.english:
        return Fate(Outcome.UNKNOWN)
    return Fate(Outcome.ADMITTED if answer.tells_of(failed) or answer.asks_for_help else Outcome.DROPPED)
