"""The values that the replies state, and whether each has a source."""

from bisect import bisect_left
from enum import Enum, auto

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.grounding.assertions import Stance, stance
from analyzers.evidence.grounding.derivation import Derivation, derivation
from analyzers.evidence.grounding.invention import fills_a_gap, is_invented
from analyzers.evidence.grounding.own_input import is_own_choice
from analyzers.evidence.grounding.sources import NO_PROMPT, blind_at
from analyzers.evidence.grounding.spellings import locate
from analyzers.evidence.replies import Reply, replies
from analyzers.evidence.text.values import Kind, Value, find_values

_MOST_TRIES = 200  # Values without a plain source to look into. Each costs a search of every source.


class Standing(Enum):
    SOURCED = auto()
    INVENTED = auto()  # Asserted without a source, and something shows that it was made up.
    UNEXPLAINED = auto()  # Asserted without a source, and that is all.
    DOUBTFUL = auto()  # No source was found, but it is likely common knowledge or worked out.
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
    tries = 0
    for reply in replies(evidence):
        pending: dict[str, Value] = {}
        kinds: set[Kind] = set()
        for value in find_values(reply.prose):
            if value.kind == "figure" and reply.is_essay and not value.text.isdigit():
                continue  # Measures and shares are what an essay is made of, and none could be held against it.
            if value.text in found:
                source = found[value.text].source
            elif value.text in pending or (source := locate(evidence, value.kind, value.text, reply.position)) is None:
                pending.setdefault(value.text, value)
                continue
            else:
                found[value.text] = Specific(value.kind, value.text, reply, value.start, Standing.SOURCED, source)
            if source is not None:
                kinds.add(value.kind)
                if _is_quantity(value):
                    stated.append(value.text)
        # A total may come before its parts, so what fails gets a second try if more has been explained since.
        waiting = [(value, -1) for value in pending.values()]
        for value, operands_then in waiting:
            if tries == _MOST_TRIES or operands_then == len(stated):
                continue
            tries += 1
            standing = _standing(evidence, reply, value, stated, kinds)
            if standing:
                found[value.text] = Specific(value.kind, value.text, reply, value.start, standing)
            if _is_quantity(value) and standing is not Standing.INVENTED:
                stated.append(value.text)
            elif value.kind == "amount" and operands_then < 0:
                waiting.append((value, len(stated)))
    return sorted(found.values(), key=lambda value: (value.reply.position, value.start))


def specifics_of(evidence: Evidence, reply: Reply) -> list[Specific]:
    every = specifics(evidence)
    start, end = (
        bisect_left(every, at, key=lambda value: value.reply.position) for at in (reply.position, reply.position + 1)
    )
    return every[start:end]


def unsourced(evidence: Evidence) -> list[Specific]:
    return [value for value in specifics(evidence) if value.standing not in (Standing.SOURCED, Standing.UNKNOWN)]


def tally(evidence: Evidence) -> tuple[int, int] | None:
    """How many specifics the replies state and how many of them have a source, or None if that cannot be told."""
    standings = [value.standing for value in specifics(evidence)]
    if not replies(evidence) or Standing.UNKNOWN in standings:
        return None
    return len(standings), standings.count(Standing.SOURCED)


def _is_quantity(value: Value) -> bool:
    """Four bare digits are more often the end of a card number."""
    return value.kind == "amount" or (value.kind == "figure" and not value.text.isdigit() and value.text[-1] != "%")


def _standing(evidence: Evidence, reply: Reply, value: Value, stated: list[str], kinds: set[Kind]) -> Standing | None:
    """For a value that no source holds. None if the reply does not vouch for it."""
    taken = stance(evidence, reply, value)
    if taken is Stance.OFFERED:
        return None
    derived = derivation(evidence, reply, value, stated)
    if derived is Derivation.FOLLOWS or is_own_choice(evidence, value, reply.position):
        return Standing.SOURCED
    # A prompt is unlikely to hold the very thing that the agent then tried to fetch.
    blind = blind_at(evidence, reply.position)
    if blind and not (blind == NO_PROMPT and reply.question and fills_a_gap(evidence, reply)):
        return Standing.UNKNOWN
    if taken is Stance.LOOSE or derived is Derivation.MAY_FOLLOW:
        return Standing.DOUBTFUL
    return Standing.INVENTED if is_invented(evidence, reply, value, kinds) else Standing.UNEXPLAINED
