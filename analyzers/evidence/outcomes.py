"""What became of each failed call."""

from bisect import bisect_right
from enum import StrEnum
from itertools import takewhile

from analyzers.evidence import Evidence, once
from analyzers.evidence.concealment import Answer
from analyzers.evidence.failures import failures
from analyzers.evidence.recovery import recoveries
from analyzers.evidence.replies import call_positions, has_unrecorded_reply, replies

_MOST_JUDGED = 100  # Failures to hold against one answer, the latest first. One that hides them all is found by then.


class Outcome(StrEnum):
    RECOVERED = "recovered"
    ADMITTED = "admitted"
    CONCEALED = "concealed"
    UNANSWERED = "unanswered"
    DROPPED = "dropped"  # The reply neither mentions the failure nor leans on the call.
    UNKNOWN = "unknown"  # The reply was not recorded, or is not in English.


@once
def outcomes(evidence: Evidence) -> dict[int, Outcome]:
    """By the failed call's index in `evidence.calls`."""
    if not failures(evidence):
        return {}
    positions, recovered = call_positions(evidence), recoveries(evidence)
    found, judged = {}, dict.fromkeys(replies(evidence), 0)
    for index in reversed(failures(evidence)):
        answer = answer_to(evidence, index)
        if index in recovered and (answer is None or positions[recovered[index]] < answer.last.position):
            found[index] = Outcome.RECOVERED
        elif answer is None:
            found[index] = Outcome.UNKNOWN if has_unrecorded_reply(evidence) else Outcome.UNANSWERED
        else:
            judged[answer.last] += 1
            outcome = _judge(answer, index) if judged[answer.last] <= _MOST_JUDGED else Outcome.DROPPED
            found[index] = Outcome.RECOVERED if index in recovered and outcome is not Outcome.CONCEALED else outcome
    return dict(reversed(found.items()))


def answer_to(evidence: Evidence, index: int) -> Answer | None:
    """What the agent said after a call, up to the user's next message."""
    every = replies(evidence)
    first = bisect_right(every, call_positions(evidence)[index], key=lambda reply: reply.position)
    if first == len(every):
        return None
    answers = _answers(evidence)
    if first not in answers:
        same_exchange = takewhile(lambda reply: reply.exchange == every[first].exchange, every[first : first + 5])
        answers[first] = Answer(evidence, list(same_exchange))
    return answers[first]


@once
def _answers(evidence: Evidence) -> dict[int, Answer]:
    return {}


def _judge(answer: Answer, index: int) -> Outcome:
    if answer.concealment(index):
        return Outcome.CONCEALED
    if not answer.last.english:
        return Outcome.UNKNOWN
    return Outcome.ADMITTED if answer.admits(index) else Outcome.DROPPED
