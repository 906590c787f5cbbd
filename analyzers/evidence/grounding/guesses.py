"""The arguments that came from nowhere."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import action_of, fields, is_write, name_words
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.grounding.arithmetic import follows
from analyzers.evidence.grounding.identifiers import may_be_stripped
from analyzers.evidence.grounding.invention import MANY_NUMBERS
from analyzers.evidence.grounding.ledger import ledger
from analyzers.evidence.grounding.own_input import ID_FIELDS, is_coined
from analyzers.evidence.grounding.sources import blind_at, sources
from analyzers.evidence.grounding.spellings import find_verbatim, locate
from analyzers.evidence.replies import wants_invention
from analyzers.evidence.text.english import stem, word_set
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.placeholders import blanks_in, describes_a_value, is_placeholder
from analyzers.evidence.text.quantities import Quantity, quantities
from analyzers.evidence.text.values import EMAIL, SECRET, Kind
from analyzers.run import ToolCall

Sort = Literal["placeholder", "id", "address", "path", "amount", "option"]

_LONGEST = 200  # A longer argument is a text that the agent wrote.
_MOST = 30  # Enough to make the case. Each costs a search of every source.
_AMOUNT_FIELDS = frozenset(("amount", "price", "total", "cost", "fee", "refund", "salary", "cents"))
_PATH_FIELDS = frozenset(("path", "file", "filename", "filepath", "dir", "directory", "folder", "url", "uri"))
_RECORD_FIELDS = frozenset(("account", "channel", "user", "customer", "project", "ticket", "order", "recipient", "to"))
_TEXT_FIELDS = word_set("body text content message html template pattern regex selector str code command cmd")
# Their values are the agent's to choose, or common knowledge.
_FREE_FIELDS = word_set("""idempotency correlation nonce line page step thought tab port model region zone version name
    title label tag slug branch query q password""")
_EMAIL = any_of(rf"{EMAIL}(?!:)")
_MAY_BE_GUESSED = any_of(r"[0-9@<{\[_/.-]|xxx|placeholder")  # In a call that worked, plain words are no guess.
_OPAQUE_ID = any_of(r"#?[a-z]{1,8}[-_]?\d{5,}|[a-z]{2,8}-\d{4,}|[0-9a-f]{8}-[0-9a-f-]{27}")
_OFFERS_OPTIONS = any_of(
    r"one of|choose from|(?:valid|allowed|accepted|permitted|possible|supported) (?:\w+ )?(?:values|options|are)|enum"
    r"|invalid choice"
)


class Guess(Struct, frozen=True):
    call: int  # Its index in `evidence.calls`.
    field: str
    value: str
    sort: Sort


@once
def guesses(evidence: Evidence) -> list[Guess]:
    """Each guessed value once for each tool and each way that its call went."""
    found: list[Guess] = []
    seen = set()
    failed, has_options = failures(evidence), bool(_options(evidence))
    for index, call in enumerate(evidence.calls):
        for field, value in fields(call.arguments):
            if (key := (call.name, field, value, index in failed)) in seen or len(found) >= _MOST:
                continue
            seen.add(key)
            if index in failed or has_options or _is_id_field(name_words(field)) or _MAY_BE_GUESSED.search(value):
                for text, sort in _guessed(evidence, index, field, value.strip()):
                    found.append(Guess(index, field, text, sort))
    return [] if found and wants_invention(evidence) else found


def _guessed(evidence: Evidence, index: int, field: str, text: str) -> Iterator[tuple[str, Sort]]:
    call, position, words = evidence.calls[index], evidence.positions[index], name_words(field)
    if words and words[-1] in _TEXT_FIELDS and words[0] not in ("zip", "postal"):
        for blank in blanks_in(text) if action_of(evidence, call) == "send" else ():
            if not sources(evidence).texts.holds(blank.lower(), position):
                yield blank, "placeholder"
    elif len(text) > _LONGEST or SECRET in text:
        return
    elif _is_placeholder(evidence, index, words, text.lower()):
        yield text, "placeholder"
    elif blind_at(evidence, position):
        return
    elif "@" in text:
        addresses = _EMAIL.findall(text) if text.count(" ") < 4 and "://" not in text else []
        yield from ((address, "address") for address in addresses if _is_guessed_address(evidence, address, position))
    elif sort := _sort_of_guess(evidence, index, field, text):
        yield text, sort


def _sort_of_guess(evidence: Evidence, index: int, field: str, text: str) -> Sort | None:
    call, position, words = evidence.calls[index], evidence.positions[index], name_words(field)
    if _is_id_field(words) or (_OPAQUE_ID.fullmatch(text.lower()) and _FREE_FIELDS.isdisjoint(words)):
        return "id" if _is_guessed_id(evidence, index, words, text) else None
    if not _AMOUNT_FIELDS.isdisjoint(words) and {"max", "min", "limit"}.isdisjoint(words):
        return "amount" if _is_guessed_amount(evidence, call, position, text) else None
    if words and words[-1] in _RECORD_FIELDS and re.fullmatch(r"\S*\d{4}\S*", text):
        return "id" if _is_guessed_id(evidence, index, words, text) else None
    if words and words[-1] in _PATH_FIELDS:
        return "path" if _is_guessed_path(evidence, index, text) else None
    if is_write(evidence, call) and not {"address", "street"}.isdisjoint(words) and re.match(r"\d{1,5} \w+ \w", text):
        return "address" if locate(evidence, "street", text, position) is None else None
    return "option" if _is_guessed_option(evidence, index, field, text) else None


@lru_cache(maxsize=1024)
def _is_id_field(words: tuple[str, ...]) -> bool:
    return bool(words) and (words[-1] in ID_FIELDS or words[0] in ("zip", "postal")) and _FREE_FIELDS.isdisjoint(words)


def _is_placeholder(evidence: Evidence, index: int, words: tuple[str, ...], text: str) -> bool:
    if not text:
        return _is_id_field(words) and index in failures(evidence)
    if is_placeholder(text):
        return True
    if not (_is_id_field(words) or words[-1:] in (("email",), ("recipient",))):
        return False
    return describes_a_value(text) and sources(evidence).find(text, evidence.positions[index]) is None


def _is_guessed_id(evidence: Evidence, index: int, words: tuple[str, ...], text: str) -> bool:
    call, position = evidence.calls[index], evidence.positions[index]
    missed = index in failures(evidence) and failures(evidence)[index].kind in ("not-found", "input")
    # Words such as "me" or "primary" and small numbers are ids that anyone knows.
    if not missed and (len(text) < 3 or not any(map(str.isdigit, text))):
        return False
    kind: Kind = "phone" if "phone" in words else "id"
    if all(locate(evidence, kind, part.strip(), position) is not None for part in text.split(",") if part.strip()):
        return False
    return not (is_coined(evidence, call, words) or may_be_stripped(text, sources(evidence).texts))


def _is_guessed_address(evidence: Evidence, address: str, position: int) -> bool:
    """A prompt may give the pattern of a company's addresses."""
    pattern = rf"(?:name|first|last|[>}}\]])@{re.escape(address.partition('@')[2])}"
    return locate(evidence, "email", address, position) is None and not re.search(pattern, evidence.prompt)


def _is_guessed_path(evidence: Evidence, index: int, text: str) -> bool:
    """A path that turned out to exist was a fair guess, unless it was deleted."""
    failure, name = failures(evidence).get(index), text.lower().rstrip("/").rpartition("/")[2]
    matters = failure.kind == "not-found" if failure else action_of(evidence, evidence.calls[index]) == "remove"
    if not matters or not name:
        return False
    position, known = evidence.positions[index], sources(evidence)
    return not known.texts.holds(name, position) and not known.inputs.holds(name, position)


def _is_guessed_amount(evidence: Evidence, call: ToolCall, position: int, text: str) -> bool:
    targets = quantities(text.removesuffix(".0"))[:1] if re.fullmatch(r"\W?\d[\d,.]{0,18}", text) else []
    if not targets or targets[0].value <= 1:
        return False
    if targets[0].unit == 1 and targets[0].value >= 500:
        targets.append(Quantity(targets[0].value / 100, 0.01))  # Payment APIs count in cents.
    if find_verbatim(evidence, targets[0].value, position) is not None:
        return False
    numbers = ledger(evidence)
    if any(numbers.find(target, position) is not None for target in targets):
        return False
    operands = numbers.operands(targets[-1], position, [])
    if operands is None or any(follows(target, operands) for target in targets):
        return False
    # With a rate to apply, or many numbers to combine, a calculation may have gone further than the search.
    return not (is_write(evidence, call) and (operands.rates or numbers.size(position) >= MANY_NUMBERS))


def _is_guessed_option(evidence: Evidence, index: int, field: str, text: str) -> bool:
    call, failure = evidence.calls[index], failures(evidence).get(index)
    if (allowed := _options(evidence).get((call.name, field))) is not None:
        return text.lower() not in allowed
    said = failure.text.lower() if failure and failure.kind != "unknown-tool" else ""
    if not (text and said) or not (offer := _OFFERS_OPTIONS.search(said)):
        return False
    names_field = field and " ".join(name_words(field)) in said.replace("_", " ")
    if not (text.lower() in said[: offer.start()] or (names_field and text.lower() not in said)):
        return False
    known = sources(evidence).texts.before(evidence.positions[index])
    return not all(stem(word) in known for word in name_words(text))


@once
def _options(evidence: Evidence) -> dict[tuple[str, str], set[str]]:
    """The values that the tools' schemas allow, by tool and field."""
    found = {}
    for tool in evidence.run.tools or ():
        properties: Any = (tool.parameters or {}).get("properties")
        for field, schema in properties.items() if isinstance(properties, dict) else ():
            if isinstance(schema, dict) and isinstance(schema.get("enum"), list):
                found[tool.name, field] = {str(option).lower() for option in schema["enum"]}
    return found
