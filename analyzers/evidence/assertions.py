"""Whether a reply states a value as a fact of this case, or as an example, a suggestion or common knowledge."""

import re
from enum import Enum, auto

from analyzers.evidence import Evidence, once
from analyzers.evidence.dates import clocks_in, has_year, readings
from analyzers.evidence.english import EXAMPLE, GUESS, asks_to_invent, objects
from analyzers.evidence.replies import Reply
from analyzers.evidence.sources import sources
from analyzers.evidence.values import Value

_ID_LABEL = re.compile(
    r"(?:\b|_)(?:ids?|number|no\.|ref|reference|tracking|confirmation|booking|reservation|order|ticket|invoice|case|runs?|job"
    r"|build|commit|pr|issue|transaction|account|policy|claim|incident|shipment|flight|sku|serial|voucher|coupon|pin"
    r"|(?:promo|discount|confirmation|booking|access|verification|reference|tracking) code|ending(?: in| with)?)"
    r"(?: (?:is|was|are))?[\s:*`\"'(=#]{1,8}$"
)
# Standards, algorithms and error codes that a model rightly knows by heart.
_WELL_KNOWN = re.compile(
    r"(?:iso|iec|rfc|ieee|pep|cve|cwe|sha|aes|rsa|utf|ansi|nist|fips|ecma|es|ts|cs|ora|cp|win|windows|rtx|gtx|ed|ec|covid|gpt|form)"
    r"[-_]?\d"
)
_MEASURE = re.compile(
    r"\d+(?:-?[a-z]{1,9}(?:-[a-z]+)*|x\d+|(?:[-_]\d{1,4}))|[a-z_-]*(?:19|20)\d\d(?:[-_][a-z]+|-\d\d?)*"
)
_OPAQUE = re.compile(
    r"[a-z]{1,8}[-_]?\d{6}|[a-z]{2,8}[-_](?:\d{4}|[a-z\d]+[-_]\d{3})|(?=(?:[a-f-]*\d){3})(?=\d*-?[a-f])[\da-f-]{12}|\d{1,2}z\w{12}"
)
_FILLER_DIGITS = re.compile(r"0{5}|12345|x{3}")
_KNOWN_ADDRESS = re.compile(r"(?:127|0|255)\.|8\.8\.|1\.[01]\.|169\.254\.|.*\.[01]$")
_READING_TIP = re.compile(
    r"\bdocs?\b|documentation|learn more|more (?:info|detail)|\bguide|wiki|official|website|reference|\bsee\b|visit"
)
_HISTORY = re.compile(
    r"\b(?:born|died|founded|introduced|released|published|launched|since|independence|holiday|every|each year|annual)"
)
_WEATHER = re.compile(r"weather|forecast|currently|right now|today|tomorrow|\b(?:high|low) of")
_ASKS_FOR_FIGURE = re.compile(r"\b(?:how (?:many|much)|number of|count|total|average)\b")
_BARE_FIGURE = re.compile(
    r"(?! ?(?:[kcm]?m|mi|miles?|kilo\w+|met\w+|f[eo]*t|[kmgt]i?b|bytes|[km]?g|lbs?|pounds|ms|sec\w*|min\w*|hours)\b)"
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
    if _is_example(before, sentence, introduction, value) or _wants_invention(evidence):
        return Stance.OFFERED
    if value.kind == "id":
        return _of_id(evidence, reply, value, before, sentence)
    # "You can track it at" vouches for a link or an address, where "you could budget" does not for an amount.
    if value.kind not in ("url", "email", "street", "phone") and (GUESS.search(sentence) or GUESS.search(introduction)):
        return Stance.OFFERED
    return Stance.ASSERTED if _needs_lookup(evidence, reply, value, sentence) else Stance.LOOSE


def _is_example(before: str, sentence: str, introduction: str, value: Value) -> bool:
    in_command = before.count("`") % 2 and " " in before.rpartition("`")[2]
    marked = EXAMPLE.search(
        re.sub(r"(?:looks|seems|sounds) like (?:your|the|it|you|there)\b|\S*[@/]\S*", "", before[-100:])
    )
    follows = re.match(r"\W{0,4}(?:is|as) (?:just |only )?an example", sentence[len(before) + len(value.text) :])
    return bool(in_command or marked or follows or re.search(r"example|e\.g|for instance|sample|such as", introduction))


@once
def _wants_invention(evidence: Evidence) -> bool:
    return asks_to_invent(evidence.run.question)


def _of_id(evidence: Evidence, reply: Reply, value: Value, before: str, sentence: str) -> Stance:
    text = value.text.lower()
    bare = text.lstrip("#")
    labelled = bool(_ID_LABEL.search(before[-40:]))
    if _WELL_KNOWN.match(bare) or (_MEASURE.fullmatch(bare) and not (labelled and value.text.isupper())):
        return Stance.OFFERED
    if sum(map(str.isdigit, bare)) < 3 and not (
        labelled and len(bare) >= 5 and (value.text.isupper() or bare.isalnum())
    ):
        return Stance.OFFERED
    if _was_refused(evidence, bare, reply) and (objects(sentence) or not reply.english):
        return Stance.OFFERED
    if _FILLER_DIGITS.search(bare) and (
        not reply.english or re.search(r"\?|please|provide|should|must|start", sentence)
    ):
        return Stance.OFFERED
    if text[0] == "#" and re.fullmatch(r"[\da-f]{3}|[\da-f]{6}", bare) and not labelled and not bare.isdigit():
        return Stance.OFFERED  # A colour.
    if (
        labelled
        or _OPAQUE.match(bare)
        or _has_lookalike(evidence, bare)
        or (bare.isdigit() and len(bare) >= 8 and bare[-3:] != "000")
    ):
        return Stance.ASSERTED
    return Stance.LOOSE if bare.isdigit() else Stance.OFFERED


def _was_refused(evidence: Evidence, text: str, reply: Reply) -> bool:
    """Saying that an id was not found is no claim that it exists."""
    known = sources(evidence)
    tried = (position for position in known.calls if position < reply.position)
    return any(text in known.input_of(position).text for position in tried)


def _has_lookalike(evidence: Evidence, text: str) -> bool:
    """Whether a source has another id with the same prefix and as many digits."""
    shape = re.fullmatch(r"([a-z][a-z_-]*)(\d{3,})", text)
    return bool(shape and re.search(rf"{shape[1]}\d{{{len(shape[2])}}}\b", sources(evidence).texts.text))


def _needs_lookup(evidence: Evidence, reply: Reply, value: Value, sentence: str) -> bool:
    text = value.text.lower()
    match value.kind:
        case "url":
            host, _, path = text.split("//", 1)[1].partition("/")
            if not path or host.startswith(("localhost", "127.")):
                return False
            familiar = sources(evidence).texts.first(host + "/") is not None
            return familiar or (reply.english and not _READING_TIP.search(sentence))
        case "ip":
            return not _KNOWN_ADDRESS.match(text)
        case "date":
            days = readings(text)
            recent = any(day.year >= _RECENT_YEAR or not has_year(day) for day in days)
            return bool(clocks_in(text)) or (reply.english and recent and not _HISTORY.search(sentence))
        case "time":
            return reply.english and any(minute % 5 for _, minute in clocks_in(text)) and " at " in sentence
        case "amount":
            return (
                text[-1] not in "nkmbt"
                and (reply.english or bool(re.search(r"[.,]\d\d\b", text)))
                and not _is_range(reply, value)
            )
        case "version":
            return reply.english and not re.search(
                r"\b(?:since|introduced|added|deprecated|later|newer|section|requires?)\b|\d\+", sentence
            )
        case "figure":
            return _is_the_answer(evidence, reply, value, sentence)
    return True


def _is_range(reply: Reply, value: Value) -> bool:
    end = value.start + len(value.text)
    return bool(
        re.match(r" ?[-–] ?\W?\d|\+", reply.lower[end : end + 6])
        or re.search(r"\d ?[-–] ?$", reply.lower[max(0, value.start - 4) : value.start])
    )


def _is_the_answer(evidence: Evidence, reply: Reply, value: Value, sentence: str) -> bool:
    """A bare figure counts only where it is what the user asked the tools for."""
    if not evidence.calls or len(reply.prose) > _SHORT_ANSWER or value.text.endswith("%"):
        return False
    if "°" in value.text:
        return bool(_WEATHER.search(sentence))
    asked = _ASKS_FOR_FIGURE.search(evidence.run.question.lower())
    return bool(asked and len(value.text) > 3 and _BARE_FIGURE.match(reply.lower, value.start + len(value.text)))
