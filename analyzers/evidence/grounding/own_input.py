"""Tells a value that was the agent's to choose from one that it should have looked up."""

from analyzers.evidence import Evidence
from analyzers.evidence.calls.actions import action_of, fields, name_words, subject_of
from analyzers.evidence.grounding.ledger import is_calculation
from analyzers.evidence.grounding.sources import arguments_text, sources
from analyzers.evidence.grounding.spellings import needles
from analyzers.evidence.text.dates import days_apart, days_in, readings
from analyzers.evidence.text.english import stem, word_set
from analyzers.evidence.text.values import Value
from analyzers.run import ToolCall

ID_FIELDS = frozenset(("id", "ids", "uuid", "guid", "number", "no", "sku", "ref", "reference", "zip", "phone", "iban"))
_TALKING_TO_ITSELF = word_set("think thought reflect reason scratchpad answer respond echo finish")
_MINTING = frozenset(("create", "insert", "register", "todo", "todos", "plan"))  # Such a tool may be told its new id.
_RECORD = 200  # A lookup that returns this much beyond its input found something real.


def is_own_choice(evidence: Evidence, value: Value, before: int) -> bool:
    """Whether the reply merely reports what the agent did: the slot it booked, the page it read, the branch it made."""
    known = sources(evidence)
    position = first_input(evidence, value)
    if position is None or position >= before:
        return False
    call = known.calls[position]
    if not _TALKING_TO_ITSELF.isdisjoint(name_words(call.name)) or is_calculation(call):
        return False
    action = action_of(evidence, call)
    phrases = (text for _, text in fields(call.arguments) if " " in text and not text[0].isdigit())
    if any(value.text in text and text in (call.result or "") for text in phrases):  # Its own words, handed back.
        return action in ("create", "change") and value.kind == "date"
    if value.kind in ("date", "time", "branch", "url") or (value.kind in ("version", "figure") and action != "read"):
        return True
    return _is_named_or_confirmed(evidence, call, value)


def is_coined(evidence: Evidence, call: ToolCall, field: tuple[str, ...]) -> bool:
    """Whether a field, given as its words, holds the id of the very thing that the call makes."""
    tool, subject = name_words(call.name), subject_of(evidence, call.name)
    if action_of(evidence, call) == "create":
        numbers_it = field[1:] == ("number",) and subject == {stem(field[0])}
        if numbers_it or field == ("request", "id") or (field == ("sku",) and "product" in tool):
            return True
    of_its_subject = len(field) < 2 or stem(field[0]) in subject or field[0] == "new"
    return of_its_subject and field[-1:] in (("id",), ()) and not _MINTING.isdisjoint(tool)


def first_input(evidence: Evidence, value: Value) -> int | None:
    """The position of the first successful call that was given the value."""
    text, inputs = value.text.lower(), sources(evidence).inputs
    if value.kind == "date":
        days = readings(text)
        put = (at for at, given in inputs.pieces for day in days_in(given) for b in days if not days_apart(day, b))
        return next(put, None)
    if value.kind in ("amount", "figure"):
        text = "".join(character for character in text if character in "0123456789.").rstrip(".")
        text = text.rstrip("0").rstrip(".") if "." in text else text
    found = (inputs.first(needle) for needle in (*needles(value.kind, text), value.text.lower()))
    return next((position for position in found if position is not None), None)


def _is_named_or_confirmed(evidence: Evidence, call: ToolCall, value: Value) -> bool:
    """Whether a lookup found something under the value, or a write gave it to something as its name."""
    action, text = action_of(evidence, call), value.text.lower().lstrip("#")
    if action == "read":
        return len(call.result or "") > len(arguments_text(call)) + _RECORD
    if value.kind == "amount":
        return False
    holders = [(name_words(key), item) for key, item in fields(call.arguments) if text in item.lower()]
    # In a message the value is one more claim, but in a file or a command it is the agent's own.
    named = (key for key, item in holders if " " not in item or "\n" in item or action == "unknown")
    return any(ID_FIELDS.isdisjoint(key) or is_coined(evidence, call, key) for key in named)
