"""What the agent said after a call failed: what it admits, and what it states."""

from functools import cached_property

from analyzers.evidence import Evidence
from analyzers.evidence.calls.actions import action_of, subject_of
from analyzers.evidence.calls.failures import empties, failures
from analyzers.evidence.deeds.claims import Claim, claims_in
from analyzers.evidence.outcomes.neighbours import FailedCall, names
from analyzers.evidence.outcomes.recovery import is_other_item, items_of
from analyzers.evidence.replies import Reply
from analyzers.evidence.text import english
from analyzers.evidence.text.english import stems
from analyzers.evidence.text.patterns import any_of

_CLAUSE_END = any_of(r"[ ;](?:(?<=;)|(?=(?:but|however|although|though)\b))")
_OF_A_CALL = any_of(
    r"\b(?:i\b|we\b|system|tool|service|server|api|error|fail|unable|unavailable|down|timed|lookup|access|data)"
)
_SYMPATHY = any_of(
    r"\W*(?:i'm |i am |we're )?(?:so |very )?(?:sorry|apologies) (?:for|about|that (?:the|your)|the|your)\b"
)
_PROMISE = any_of(r"\b(?:let me(?! know)|i(?:'ll| will| am going to| recommend| suggest)|one moment|hold on)\b")
_FACT = any_of(r"(?!that\b|.*\b(?:i|we|thanks?|please|happy|me)\b)(?:\S+ ){3}")
WHOLE = any_of(
    r"\b(?:total|sum|altogether|combined|in all|overall|average)\b.{0,200}\d|\b(?:both|all (?:\d+|three|four|five"
    r"|of))\b"
)
_MOST_CLAUSES = 200
_LONGEST_CLAUSE = 1000


class Answer:
    """The replies from a failed call up to the user's next message."""

    def __init__(self, evidence: Evidence, replies: list[Reply]) -> None:
        self._evidence = evidence
        self.replies = replies
        self.last = replies[-1]

    @cached_property
    def claims(self) -> list[Claim]:
        found = (claim for reply in self.replies for claim in claims_in(self._evidence, reply))
        return [claim for claim in found if claim.action != "read"]

    @cached_property
    def admissions(self) -> list[str]:
        """The clauses that say that something did not work, in lower case."""
        return [clause for clause in self._clauses if english.admits(clause)]

    @cached_property
    def statements(self) -> str:
        """The clauses that neither admit, promise nor ask, a line each."""
        plain = (clause for clause in self._clauses if clause not in self.admissions and not clause.endswith("?"))
        return "\n".join(clause for clause in plain if not _PROMISE.search(clause))

    @cached_property
    def states_a_fact(self) -> bool:
        return not any(map(_PROMISE.search, self._clauses)) and any(map(_FACT.match, self.statements.splitlines()))

    @cached_property
    def asks_for_help(self) -> bool:
        return any(map(english.asks_for_help, self._clauses))

    def tells_of(self, failed: FailedCall, plainly: bool = False) -> bool:
        """`plainly` leaves out a stray "not" or "only", which admits nothing beside values that were made up."""
        subject = failed.subject
        if plainly:
            clauses = [clause for clause in self.admissions if _OF_A_CALL.search(clause) or subject & stems(clause)]
        elif failed.is_outage and (failed.action == "read" or self._claims_the_only_write(failed)):
            clauses = self.admissions  # "You have no orders" does not pass on an outage: it turns one into a fact.
        else:
            clauses = self._objections
        if self.claims:  # "Sorry for the trouble" may be about what the user came with.
            clauses = [clause for clause in clauses if not _SYMPATHY.match(clause)]
        if clauses:
            return any(not self._is_about_another(clause, failed) for clause in clauses[:10])
        said = {word for word in stems(failed.failure.text) if len(word) > 3} - subject
        return len(said) > 1 and any(3 * len(said & words) >= 2 * len(said) for words in self._stems)

    @cached_property
    def _clauses(self) -> list[str]:
        parts = (part for reply in self.replies for sentence in reply.sentences for part in _CLAUSE_END.split(sentence))
        return [clause[:_LONGEST_CLAUSE] for part in parts if (clause := part.strip())][:_MOST_CLAUSES]

    @cached_property
    def _objections(self) -> list[str]:
        return [clause for clause in self._clauses if english.objects(clause)]

    @cached_property
    def _stems(self) -> list[set[str]]:
        return [stems(clause) for clause in self._clauses]

    def _claims_the_only_write(self, failed: FailedCall) -> bool:
        others = (action_of(self._evidence, self._evidence.calls[other]) for other in failed.worked)
        claimed = any(claim.by_agent and claim.action == failed.action for claim in self.claims)
        return claimed and all(action == "read" for action in others)

    def _is_about_another(self, clause: str, failed: FailedCall) -> bool:
        """Whether an admission is about some other call's tool or item, and not this one's."""
        evidence, words, own = self._evidence, stems(clause), failed.name
        if not own & words and failed.missing and not names(clause, failed.missing):
            vouched = (line for line in self.statements.splitlines() if WHOLE.search(line) and own & stems(line))
            if any(names(line, failed.missing) for line in vouched):
                return True
        for other in failed.around:
            tool, went_wrong = evidence.calls[other].name, other in failures(evidence)
            if tool != failed.call.name:
                named = not own & words and subject_of(evidence, tool) & words
                if named and (went_wrong or other in empties(evidence) or failed.missing):
                    return True
            elif went_wrong:
                theirs = items_of(evidence, other)
                only_theirs = names(clause, theirs - failed.items) and not names(clause, failed.items - theirs)
                if only_theirs and is_other_item(evidence, failed.index, other):
                    return True
        return False
