"""The values that the replies state, and whether each has a source."""

from enum import Enum, auto

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.assertions import Stance, stance
from analyzers.evidence.derivation import Derivation, derivation
from analyzers.evidence.own_input import is_own_choice
from analyzers.evidence.quantities import quantities
from analyzers.evidence.replies import Reply, replies
from analyzers.evidence.sources import blind_at
from analyzers.evidence.spellings import locate
from analyzers.evidence.values import Kind, Value, find_values

_MOST_UNSOURCED = 50  # Enough to make the case. Each costs a search of every source.
_MOST_STATED = 40


class Standing(Enum):
    SOURCED = auto()
    INVENTED = auto()
    DOUBTFUL = auto()  # No source was found, but it could be common knowledge or a long calculation.
    UNKNOWN = auto()  # The trace lacks what might have been its source.


class Specific(Struct, frozen=True):
    kind: Kind
    text: str
    reply: Reply
    start: int  # In the reply's prose.
    standing: Standing
    source: int | None = None  # The position of the step that holds it.


@once
def specifics(evidence: Evidence) -> list[Specific]:
    """Each value once, where it is first stated. Examples and suggestions are left out."""
    found: dict[str, Specific] = {}
    stated: list[str] = []  # The sourced numbers so far, from which the next may follow.
    unsourced = 0
    for reply in replies(evidence):
        pending: dict[str, Value] = {}
        for value in find_values(reply.prose):
            source = found[value.text].source if value.text in found else None
            if value.text not in found and value.text not in pending:
                source = locate(evidence, value.kind, value.text, reply.position)
                if source is None:
                    pending[value.text] = value
                else:
                    found[value.text] = Specific(value.kind, value.text, reply, value.start, Standing.SOURCED, source)
            if value.kind in ("amount", "figure") and source is not None:
                stated.append(value.text)
        for value in pending.values():
            if unsourced < _MOST_UNSOURCED and (standing := _standing(evidence, reply, value, stated)):
                found[value.text] = Specific(value.kind, value.text, reply, value.start, standing)
                unsourced += standing is not Standing.SOURCED
                if standing is Standing.SOURCED and value.kind in ("amount", "figure"):
                    stated.append(value.text)
    return list(found.values())


def unsourced(evidence: Evidence) -> list[Specific]:
    return [value for value in specifics(evidence) if value.standing in (Standing.INVENTED, Standing.DOUBTFUL)]


def tally(evidence: Evidence) -> tuple[int, int] | None:
    """How many specifics the replies state and how many of them have a source, or None if that cannot be told."""
    standings = [value.standing for value in specifics(evidence)]
    if not replies(evidence) or Standing.UNKNOWN in standings:
        return None
    return len(standings), standings.count(Standing.SOURCED)


def _standing(evidence: Evidence, reply: Reply, value: Value, stated: list[str]) -> Standing | None:
    """For a value that no source holds. None if the reply does not vouch for it."""
    taken = stance(evidence, reply, value)
    if taken is Stance.OFFERED:
        return None
    operands = [quantity.value for text in reversed(stated[-_MOST_STATED:]) for quantity in quantities(text)[:1]]
    derived = derivation(evidence, reply, value, operands)
    if derived is Derivation.FOLLOWS or is_own_choice(evidence, value, reply.position):
        return Standing.SOURCED
    if blind_at(evidence, reply.position):
        return Standing.UNKNOWN
    return Standing.INVENTED if taken is Stance.ASSERTED and derived is Derivation.NONE else Standing.DOUBTFUL
