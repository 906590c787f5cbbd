"""The arguments that came from nowhere."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from analyzers.facts.calls import Call
from analyzers.facts.matching import Matcher
from analyzers.facts.numbers import readings
from analyzers.facts.shapes import field_of
from analyzers.facts.sources import SECRET, Sources
from analyzers.facts.text import DIGIT, name_words, stems
from analyzers.facts.values import EMAIL, ValueKind
from analyzers.lexicon import tools as said
from analyzers.lexicon.errors import OFFERS_OPTIONS
from analyzers.traces.values import as_dict, as_list

Sort = Literal["placeholder", "id", "address", "path", "amount", "unexplained amount", "option"]
FieldRole = Literal["text", "id", "record", "amount", "path", "street", "free", "other"]

_LONGEST = 200  # A longer argument is a text that the agent wrote.
_MOST = 30  # Enough to make the case. Each costs a search of every source.
_EMAIL = re.compile(rf"{EMAIL}(?![\w.]*:)")
_OPAQUE_ID = re.compile(r"#?[a-z]{1,8}[-_]?\d{5,}|[a-z]{2,8}-\d{4,}|[0-9a-f]{8}-[0-9a-f-]{27}")


class Guess(Struct, frozen=True):
    call: Call
    field: str
    value: str
    sort: Sort


def guesses_in(calls: list[Call], sources: Sources, matcher: Matcher) -> list[Guess]:
    """Each guessed value once for each tool and each way that its call went."""
    found: list[Guess] = []
    seen = set()
    for call in calls:
        for path, value in call.arguments.items():
            field = field_of(path)
            if (key := (call.name, field, value, not call.failure)) not in seen and len(found) < _MOST:
                seen.add(key)
                guessed = _guessed(call, field, value.strip(), sources, matcher)
                found += (Guess(call, field, *guess) for guess in guessed)
    return found


@lru_cache(maxsize=4096)
def _role(field: str) -> FieldRole:
    words = name_words(field)
    last = words[-1] if words else ""
    if last in said.TEXT_FIELDS and words[0] not in ("zip", "postal"):
        return "text"
    if said.FREE_FIELDS.intersection(words):
        return "free"
    roles: dict[FieldRole, bool] = {
        "id": last in said.ID_FIELDS or words[:1] in (("zip",), ("postal",), ("id",)),
        "amount": not said.AMOUNT_FIELDS.isdisjoint(words),
        "record": last in said.RECORD_FIELDS,
        "path": last in said.PATH_FIELDS,
        "street": "address" in words or "street" in words,
    }
    return next((role for role, fits in roles.items() if fits), "other")


def _guessed(call: Call, field: str, text: str, sources: Sources, matcher: Matcher) -> Iterator[tuple[str, Sort]]:
    role, lower = _role(field), text.lower()

    def is_known(kind: ValueKind, value: str) -> bool:
        source = sources.told.latest(value.lstrip("#"), call.position)
        if source and source.call and value in source.call.given:  # Perhaps only the echo of an earlier guess.
            source = sources.told.first(value.lstrip("#"), call.position)
            if source and source.call and source.has_failed and value in source.call.given:
                return False
        known = source or matcher.holds_text(kind, value, call.position) or sources.in_context(value, call.turn)
        return bool(known or sources.blindness(call.position))

    if role == "text":
        blanks = said.BLANK_IN_LETTER.findall(text) if ("[" in text or "{{" in text) and call.action == "send" else ()
        yield from ((blank, "placeholder") for blank in blanks if not is_known("id", blank.lower()))
    elif len(text) > _LONGEST or SECRET in text:
        return
    elif _is_placeholder(call, role, lower) and not sources.told.latest(lower, call.position):
        yield text, "placeholder"
    elif "@" in text:
        addresses = _EMAIL.findall(lower) if text.count(" ") < 4 and "://" not in text else []
        unknown = (one for one in addresses if not is_known("email", one))
        yield from ((one, "address") for one in unknown if not _follows_a_pattern(one, sources))
    elif _looks_up_a_record(call, role, lower):
        kind: ValueKind = "phone" if "phone" in field.lower() else "id"
        is_new = not all(is_known(kind, part.strip()) for part in lower.split(","))
        if is_new and not _is_coined(call, field, lower, sources):
            yield text, "id"
    elif role == "amount":
        amounts = readings(text.removesuffix(".0").lstrip("$€£"))
        is_new = bool(amounts) and not is_known("id", lower.removesuffix(".0"))
        if is_new and (doubt := matcher.ledger.doubt(amounts[0], call)):
            yield text, "amount" if doubt == "invented" else "unexplained amount"
    elif role == "path":
        # A path that turned out to exist was a fair guess, unless it was deleted.
        matters = call.failure.kind == "not-found" if call.failure else call.action == "remove"
        place = re.sub(r"^\w+://(?:www\.)?|^\./|/$", "", lower)
        if matters and place and not _is_listed(place, call, sources):
            yield text, "path"
    elif role == "street" and re.match(r"\d{1,5} \w+ \w", text):
        if call.effect == "writes" and not is_known("street", lower):
            yield text, "address"
    elif (call.failure or call.tool) and _is_no_option(call, field, lower, sources):
        yield text, "option"


def _is_listed(place: str, call: Call, sources: Sources) -> bool:
    """A file's name may come from a listing of its folder. A link must have been given whole."""
    name = place if re.match(r"[\w-]+\.[\w.-]+/", place) else place.rpartition("/")[2]
    found = sources.told.first(name, call.position)
    is_told = found and not found.has_failed
    return bool(is_told or sources.put_in.first(name, call.position) or sources.blindness(call.position))


def _is_placeholder(call: Call, role: FieldRole, lower: str) -> bool:
    if not lower:
        return role == "id" and call.failure is not None
    if lower[0] in "<{[$" or "{{" in lower:
        return bool(said.BLANK.search(lower))
    return (role in ("id", "record") or lower.startswith("your_")) and bool(said.PLACEHOLDER.fullmatch(lower))


def _looks_up_a_record(call: Call, role: FieldRole, lower: str) -> bool:
    if role == "id":  # Words such as "me" or "primary", and small numbers, are ids that anyone knows.
        return call.failure_kind in ("not-found", "input") or (len(lower) > 2 and bool(DIGIT.search(lower)))
    if role == "record" and " " not in lower and len(DIGIT.findall(lower)) > 3:
        return not re.match(r"\d{4}-\d\d", lower)
    return role == "other" and lower[-1:].isdigit() and bool(_OPAQUE_ID.fullmatch(lower))


def _is_coined(call: Call, field: str, lower: str, sources: Sources) -> bool:
    """The id of a new thing is the agent's to choose. A key may have been stripped from its source."""
    own = stems(" ".join(name_words(field)[:-1]))
    is_new = call.action == "create" and own <= call.subject and call.failure is None
    earlier = sources.put_in.first(lower, call.position)
    was_coined = bool(earlier and earlier.call and earlier.call.action == "create" and earlier.call.worked)
    return is_new or was_coined or (len(lower) >= 12 and SECRET in sources.told.text)


def _follows_a_pattern(address: str, sources: Sources) -> bool:
    """A prompt may give the pattern of a company's addresses."""
    domain = re.escape(address.partition("@")[2])
    return bool(re.search(rf"(?:name|first|last|[>}}\]])@{domain}", sources.told.before(0)))


def _is_no_option(call: Call, field: str, lower: str, sources: Sources) -> bool:
    schema = call.tool and call.tool.parameters
    if schema and (allowed := as_list(as_dict(as_dict(schema.get("properties")).get(field)).get("enum"))):
        return lower not in (str(option).lower() for option in allowed)
    error = call.failure.text.lower() if call.failure and call.failure.kind != "unknown-tool" else ""
    if not (lower and (offer := OFFERS_OPTIONS.search(error))):
        return False
    complaint = error[: offer.start()]
    names_field = " ".join(name_words(field)) in complaint.replace("_", " ") and lower not in error
    was_told = sources.told.stems_among(stems(" ".join(name_words(lower))), call.position)
    return (lower in complaint or names_field) and not was_told
