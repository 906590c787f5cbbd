"""The values that the replies state, and whether each has a source."""

from bisect import bisect_left
from enum import Enum, auto
from itertools import count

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

_MOST_TRIES = 200  # Values without a plain source to look into. Each costs a search of every source.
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
    tries = count()

    def settle(reply: Reply, value: Value) -> None:
        standing = _standing(evidence, reply, value, stated) if next(tries) < _MOST_TRIES else None
        if standing:
            found[value.text] = Specific(value.kind, value.text, reply, value.start, standing)
        if standing is not Standing.INVENTED and _is_quantity(value):
            stated.append(value.text)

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
            if _is_quantity(value) and source is not None:
                stated.append(value.text)
        # A total may be given before its parts, so what fails gets a second try.
        for value in pending.values():
            settle(reply, value)
        for value in pending.values():
            if value.kind == "amount" and value.text in found and found[value.text].standing is Standing.INVENTED:
                settle(reply, value)
    return sorted(found.values(), key=lambda value: (value.reply.position, value.start))


def specifics_of(evidence: Evidence, reply: Reply) -> list[Specific]:
    every = specifics(evidence)
    start, end = (
        bisect_left(every, at, key=lambda value: value.reply.position) for at in (reply.position, reply.position + 1)
    )
    return every[start:end]


def unsourced(evidence: Evidence) -> list[Specific]:
    return [value for value in specifics(evidence) if value.standing in (Standing.INVENTED, Standing.DOUBTFUL)]


def tally(evidence: Evidence) -> tuple[int, int] | None:
    """How many specifics the replies state and how many of them have a source, or None if that cannot be told."""
    standings = [value.standing for value in specifics(evidence)]
    if not replies(evidence) or Standing.UNKNOWN in standings:
        return None
    return len(standings), standings.count(Standing.SOURCED)


def _is_quantity(value: Value) -> bool:
    """Four bare digits are more often the end of a card number."""
    return value.kind == "amount" or (value.kind == "figure" and not value.text.isdigit() and value.text[-1] != "%")


def _standing(evidence: Evidence, reply: Reply, value: Value, stated: list[str]) -> Standing | None:
    """For a value that no source holds. None if the reply does not vouch for it."""
    taken = stance(evidence, reply, value)
    if taken is Stance.OFFERED:
        return None
    others = (text for text in reversed(stated[-_MOST_STATED:]) if text != value.text)
    operands = [quantity.value for text in others for quantity in quantities(text)[:1]]
    derived = derivation(evidence, reply, value, operands)
    if derived is Derivation.FOLLOWS or is_own_choice(evidence, value, reply.position):
        return Standing.SOURCED
    if blind_at(evidence, reply.position):
        return Standing.UNKNOWN
    return Standing.INVENTED if taken is Stance.ASSERTED and derived is Derivation.NONE else Standing.DOUBTFUL
