"""Whether a reply states a value as a fact of this case, or as an example, a suggestion or common knowledge."""

import re
from enum import Enum, auto

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import action_of, fields
from analyzers.evidence.grounding.identifiers import is_ending, is_identifier, is_labelled
from analyzers.evidence.grounding.sources import sources
from analyzers.evidence.replies import Reply, request, wants_invention
from analyzers.evidence.text.dates import clocks_in, has_year, readings
from analyzers.evidence.text.english import EXAMPLE, GUESS, objects
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.texts import Texts
from analyzers.evidence.text.values import Value

_FILLER_DIGITS = any_of(r"0{5}|12345|x{3}")
_INSTRUCTION = any_of(r"\?|please|provide|should|must|start|\b(?:reply|respond|type|enter)\b")
_LAST_WORD = any_of(r"\b([a-z]{4,})\W{1,4}$")
_LISTS_EXAMPLES = any_of(r"example|e\.g|for instance|sample|such as")
_KNOWN_ADDRESS = any_of(r"(?:127|0|255)\.|8\.8\.|1\.[01]\.|169\.254\.|.*\.[01]$")
_READING_TIP = any_of(
    r"\bdocs?\b|documentation|learn more|more (?:info|detail)|\bguide|wiki|official|website|reference|\bsee\b|visit"
)
_HISTORY = any_of(
    r"\b(?:born|died|founded|introduced|released|published|launched|since|independence|holiday|every|each year|annual)"
)
_WEATHER = any_of(r"weather|forecast|currently|right now|today|tomorrow|\b(?:high|low) of")
_ASKS_FOR_FIGURE = any_of(r"\b(?:how (?:many|much)|number of|count|total|average)\b")
_BARE_FIGURE = any_of(
    r"(?! ?(?:[kcm]?m|mi|miles?|kilo\w+|met\w+|f[eo]*t|[kmgt]i?b|bytes|[km]?g|lbs?|pounds|ms|sec\w*|min\w*|hours|days"
    r"|weeks|months|years)\b)"
)
_HEDGE_AFTER = any_of(
    r"\?\W*$|typical|usual|on average|depending|recommend|\b(?:would|might|could) (?:be|work)|you'd|for example"
)
_OF_A_RECORD = any_of(r"\b(?:your|it|was|will|last|next|due)\b|arriv|deliver|ship|schedul|book|expir|renew|date|depart")
_OLD_YEAR = any_of(r"\b(?:1[5-9]\d\d|20[01]\d)\b(?![.,]\d)")
_VERSION_LORE = any_of(r"\b(?:since|introduced|added|deprecated|later|newer|older|compatible|section|requires?)\b|\d\+")
_IN_USE = any_of(
    r"latest|current|\brun|install|deploy|releas|\b(?:is|was|are|uses|version)\b|upgrad|updat|bump|roll|\btag"
)
_BOUND = any_of(r"\d ?[-–] ?$", r"\b(?:below|under|above|over|(?:less|more) than) \W{0,2}$")
_SUPPOSING = any_of(r"\b(?:assum\w+|guess\w*|probably|presumably|might|perhaps|would be)\b|\?")
_ODD_CENTS = any_of(r"^\W[\d,]+\.(?!00|[2-9]5|[1-9]0|[49]9)\d\d$")  # Nobody estimates to the cent.
_DISCLAIMER = any_of(
    r"from memory|(?:my|general) (?:own )?(?:knowledge|training)|general (?:\w+ )?(?:estimate|recommendation|idea|guid)"
)
_SHORT_ANSWER = 500  # Characters. A longer reply brings in figures from general knowledge.
_RECENT_YEAR = 2020  # An earlier date is more likely history than a record's.


class Stance(Enum):
    ASSERTED = auto()  # Only a lookup could have told.
    LOOSE = auto()  # Stated, but of a kind that a model may simply know.
    OFFERED = auto()


def stance(evidence: Evidence, reply: Reply, value: Value) -> Stance:
    start, end = reply.sentence_at(value.start)
    start, end = max(start, value.start - 300), min(end, value.start + 300)
    before, sentence = reply.lower[start : value.start], reply.lower[start:end]
    introduction = reply.introduction(value.start)
    if _is_example(before, sentence, introduction, value) or wants_invention(evidence):
        return Stance.OFFERED
    if value.kind == "id" or (value.kind == "figure" and value.text.isdigit() and is_labelled(before)):
        return _of_id(evidence, reply, value, before, sentence)
    if value.kind == "email" and (_SUPPOSING.search(sentence) or _was_tried(evidence, value.text.lower(), reply)):
        return Stance.OFFERED  # If it was a guess, the fault lies in the call.
    # "You can track it at" vouches for a link or an address, where "you could budget" does not for an amount.
    lead = re.sub(r"\bif [^,]*, ", "", before)
    hedged = GUESS.search(lead) or GUESS.search(introduction) or _HEDGE_AFTER.search(sentence, len(before))
    if hedged and not _ODD_CENTS.search(value.text) and value.kind not in ("url", "email", "street", "phone"):
        return Stance.OFFERED
    if _DISCLAIMER.search(reply.lower, 0, value.start):
        return Stance.OFFERED
    return Stance.ASSERTED if _needs_lookup(evidence, reply, value, sentence) else Stance.LOOSE


def _is_example(before: str, sentence: str, introduction: str, value: Value) -> bool:
    in_command = before.count("`") % 2 and " " in before.rpartition("`")[2]
    lead = re.sub(r"(?:looks|seems|sounds) like (?:your|the|it|you|there)\b|\S*[@/]\S*", "", before[-100:])
    follows = re.match(r"\W{0,4}(?:is|as) (?:just |only )?an example", sentence[len(before) + len(value.text) :])
    return bool(in_command or follows or EXAMPLE.search(lead) or _LISTS_EXAMPLES.search(introduction))


def _of_id(evidence: Evidence, reply: Reply, value: Value, before: str, sentence: str) -> Stance:
    bare = value.text.lower().lstrip("#")
    if _FILLER_DIGITS.search(bare) and (not reply.english or _INSTRUCTION.search(sentence)):
        return Stance.OFFERED
    known = sources(evidence).texts
    if not (
        is_identifier(value.text, reply.introduction(value.start), before, known)
        or _takes_the_place_of_an_id(evidence, reply, bare, before)
    ):
        return Stance.LOOSE if bare.isdigit() else Stance.OFFERED
    if (objects(sentence) or not reply.english) and _short_arguments(evidence).holds(bare, reply.position):
        return Stance.OFFERED  # Saying that an id was not found is no claim that it exists.
    return Stance.ASSERTED


def _takes_the_place_of_an_id(evidence: Evidence, reply: Reply, bare: str, before: str) -> bool:
    """Whether the user asked after "lease 52548", which was looked up, and the reply tells of "lease 74471" instead."""
    noun = _LAST_WORD.search(before[-40:])
    asked = noun and re.search(rf"\b{noun[1]} #?([\w-]{{{len(bare)}}})\b", reply.question.lower())
    if not asked or asked[1] in reply.lower or not any(map(str.isdigit, asked[1])):
        return False
    return asked[1].isdigit() == bare.isdigit() and _short_arguments(evidence).holds(asked[1], reply.position)


def _was_tried(evidence: Evidence, address: str, reply: Reply) -> bool:
    """Whether a call was given the address, unless it was a lookup that only handed it back."""
    position, known = _short_arguments(evidence).first(address), sources(evidence)
    if position is None or position > reply.position:
        return False
    call = known.calls[position]
    return position in known.failed or action_of(evidence, call) != "read" or address not in (call.result or "").lower()


@once
def _short_arguments(evidence: Evidence) -> Texts:
    calls = sources(evidence).calls.items()
    return Texts((at, value) for at, call in calls for _, value in fields(call.arguments) if value.count(" ") < 4)


def _needs_lookup(evidence: Evidence, reply: Reply, value: Value, sentence: str) -> bool:
    text = value.text.lower()
    match value.kind:
        case "url":
            host, _, path = text.split("//", 1)[1].partition("/")
            if not path or host.startswith(("localhost", "127.")):
                return False
            familiar = sources(evidence).texts.first(host + "/") is not None
            return familiar or bool(re.search(r"\d{4}", path)) or (reply.english and not _READING_TIP.search(sentence))
        case "branch":  # "feature/bug" may be plain prose.
            return "branch" in sentence or f"`{text}`" in sentence or not re.fullmatch(r"(?!feat/)[a-z]+/[a-z]+", text)
        case "ip":
            return not _KNOWN_ADDRESS.match(text)
        case "date":
            days = readings(text)
            recent = any(day.year >= _RECENT_YEAR if has_year(day) else _OF_A_RECORD.search(sentence) for day in days)
            return bool(clocks_in(text)) or (reply.english and recent and not _HISTORY.search(sentence))
        case "time":
            return reply.english and any(minute % 5 for _, minute in clocks_in(text)) and " at " in sentence
        case "amount":
            if not reply.english:
                return bool(re.search(r"[.,]\d\d\b", text))
            is_history = re.search(r"\d ?(?:[kmbt]|[mb]n|\w+illion)\b", text) and _OLD_YEAR.search(reply.lower)
            return not is_history and not _is_range(reply, value)
        case "version":
            lore = _VERSION_LORE.search(sentence) or _OLD_YEAR.search(sentence)
            return reply.english and not lore and bool(_IN_USE.search(sentence))
        case "figure":
            return _is_the_answer(evidence, reply, value, sentence)
    return True


def _is_range(reply: Reply, value: Value) -> bool:
    """Whether it is one end of a range, or a bound."""
    end = value.start + len(value.text)
    opens = re.match(r" ?[-–] ?\W?\d|\+", reply.lower[end : end + 6])
    return bool(opens or reply.ends_in(_BOUND, value.start))


def _is_the_answer(evidence: Evidence, reply: Reply, value: Value, sentence: str) -> bool:
    """A bare figure counts only where it is what the user asked the tools for."""
    if is_ending(reply, value):
        return True
    if not evidence.calls or len(reply.prose) > _SHORT_ANSWER or value.text.endswith("%"):
        return False
    if "°" in value.text:
        return bool(_WEATHER.search(sentence))
    asked = _ASKS_FOR_FIGURE.search(request(evidence))
    return bool(asked and len(value.text) > 3 and _BARE_FIGURE.match(reply.lower, value.start + len(value.text)))
