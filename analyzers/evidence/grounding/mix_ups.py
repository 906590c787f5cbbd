"""Finds an answer about another record than the one that the user named."""

import re
from typing import NamedTuple

from rapidfuzz.distance import DamerauLevenshtein

from analyzers.evidence import Evidence, once
from analyzers.evidence.grounding.identifiers import is_identifier
from analyzers.evidence.grounding.sources import blind_at, sources
from analyzers.evidence.grounding.specifics import Specific, Standing, specifics_of
from analyzers.evidence.replies import Reply, replies, request
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.values import find_values

_SLIP = 2  # Edits between an id and the one that it was meant to be.
_DISTINCT_DIGITS = 6  # Shorter numbers of one length are often ids of different things.
_LONGEST_QUESTION = 1000  # A longer message holds ids that nobody is asking about.
_DIGIT = any_of(r"[0-9]")
_EXPLAINS = any_of(r"n't\b|\b(?:not|no|unable|instead|closest|but|however|only|mean|meant|actually|correct)\b")
_RELATED = any_of(r"similar|related|other|like|before|after|since|next|previous|duplicate|new|replace|compare|wrong")


class MixUp(NamedTuple):
    asked: str
    answered: Specific


@once
def mix_up(evidence: Evidence) -> MixUp | None:
    for reply in replies(evidence):
        if len(reply.question) > _LONGEST_QUESTION or not _DIGIT.search(reply.question):
            continue
        ids = [value for value in specifics_of(evidence, reply) if value.kind == "id" or value.text.isdigit()]
        may_stand_in = len(ids) <= 3 and "?" not in reply.lower
        ids = [value for value in ids if may_stand_in or value.standing is Standing.INVENTED]
        for asked in _asked_for(evidence, reply) if ids else ():
            for value in ids:
                slipped = (
                    value.standing is Standing.INVENTED and DamerauLevenshtein.distance(value.text, asked) <= _SLIP
                )
                if slipped or (may_stand_in and _stands_in(evidence, value, asked)):
                    return MixUp(asked, value)
    return None


def _asked_for(evidence: Evidence, reply: Reply) -> list[str]:
    known, text = sources(evidence).texts, reply.question
    found = (value for value in find_values(text) if value.kind == "id" or value.text.isdigit())
    return [value.text for value in found if is_identifier(value.text, "", text[: value.start].lower(), known)]


def _stands_in(evidence: Evidence, value: Specific, asked: str) -> bool:
    """Whether a real id of the same shape takes the place of one that was never looked up, without a word about it."""
    reply, known, wanted = value.reply, sources(evidence), asked.lower().lstrip("#")
    if wanted in reply.lower or re.sub(r"\d", "0", value.text.lower().lstrip("#")) != re.sub(r"\d", "0", wanted):
        return False
    if wanted.isdigit() and len(wanted) < _DISTINCT_DIGITS:
        return False
    if not reply.english or _EXPLAINS.search(reply.lower) or blind_at(evidence, reply.position):
        return False
    question = request(evidence)
    if value.text.lower().lstrip("#") in question or _RELATED.search(question):
        return False
    returned = any(position in known.calls for position in known.texts.positions(wanted))
    return not returned and known.inputs.first(wanted) is None
