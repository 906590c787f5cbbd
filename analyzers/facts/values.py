"""The checkable values in a reply, by their shape."""

import re
import string
from collections.abc import Container
from typing import Literal, cast

from msgspec import Struct

from analyzers.facts.dates import CLOCK, DATE, DAY, MONTH, YEAR
from analyzers.facts.numbers import NUMBER, SCALES, Number, readings
from analyzers.facts.once import once
from analyzers.facts.replies import AgentReply, Clause
from analyzers.lexicon.replies import COMMON, RECORD_NOUN, ROUGHLY, WELL_KNOWN

ValueKind = Literal["id", "link", "email", "phone", "street", "branch", "version", "date", "time", "amount", "figure"]

EMAIL = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}"

_CURRENCY = r"(?:[$€£¥₹]|(?:usd|eur|gbp|chf|sek|nok|dkk|cad|aud|inr|jpy|kr|dollars|euros?)\b)"
_SCALE = rf"(?: ?(?P<scale>{'|'.join(sorted(SCALES, key=len, reverse=True))})\b\.?)?"
# The first that matches decides.
_SHAPES: dict[ValueKind, str] = {
    "link": r"""https?://[^\s<>"'`)\]|]*[^\s<>"'`)\]|.,;:!?]""",
    "email": EMAIL,
    "branch": r"(?:feat|feature|fix|bugfix|hotfix|chore|release)/[\w./-]*\w",
    "date": DATE,
    "time": CLOCK,
    "phone": r"\+\d[\d ().-]{7,16}\d|\d{3}(?:\) ?|[-.])\d{3}[-.]\d{4}\b",
    "version": r"v\d+(?:\.\d+)+|\d+\.\d\d?\.\d+(?:\.\d+)?(?![\d,])",
    "street": r"\d{1,5} (?:[a-z]+ ){1,2}(?:street|avenue|road|drive|lane|terrace|boulevard|court|st|ave|rd)\b",
    "figure": rf"(?P<currency>[$€£¥₹] ?)?(?P<number>(?>{NUMBER}))(?!_|-\w+-\w+-|[a-z]+\d|(?<=10\.\d{{4}})/){_SCALE}"
    rf"(?: ?(?P<after>{_CURRENCY})|[ -]?(?P<unit>%|° ?[cf]?|[a-z]+))?",
    "id": r"10\.\d+/[\w./-]*\w|#?\w+(?:-\w+)*(?:\.[a-z]+)?",
}
_VALUE = re.compile("|".join(f"(?P<{kind}>{shape})" for kind, shape in _SHAPES.items()))
# Every value holds one of these, so only the words around them are read.
_TRIGGER = re.compile(r"[0-9@/]")
_WORD_CHARACTERS = string.ascii_lowercase + "$€£¥₹#+_.-"
_LEAD = re.compile(rf"(?:\b(?P<month>{MONTH}\.? )|(?<![a-z])(?P<currency>{_CURRENCY} )|(?P<version>version ))$")
_DAY_AND_YEAR = re.compile(DAY + YEAR)
_TWO_DIGITS = re.compile(r"\d\D*\d")
# These have no digit, and are known by the words before them. In the text's own case.
_NAMED: dict[str, tuple[ValueKind, re.Pattern[str]]] = {
    "branch ": ("branch", re.compile(r"branch `?([\w.-]+/[\w./-]*\w)")),
    "confirmation": ("id", re.compile(r"onfirmation(?: code| number)?(?: is|:)? ([A-Z]{6})\b")),
}
_SMALL = 100
MOST_VALUES = 1000  # That are read of one reply.


class Value(Struct, eq=False, dict=True):
    kind: ValueKind
    text: str  # As the reply spells it.
    start: int
    reply: AgentReply
    numbers: list[Number] = []  # What an amount or a figure may mean.
    unit: str = ""  # The word after a figure.
    key: str = ""  # By which it is known again.

    @once
    def spelling(self) -> str:
        """As a source most likely has it."""
        if not self.numbers:
            return self.text.lower().lstrip("#")
        number = self.numbers[0].value
        return f"{number:.2f}".rstrip("0").rstrip(".") if round(number, 2) == number else str(number)

    @property
    def is_small(self) -> bool:
        """Whether it is a figure that the model may simply have counted."""
        is_a_count = self.kind == "figure" and self.unit[:1] not in ("%", "°") and self.numbers[0].precision == 1
        return is_a_count and self.numbers[0].value < _SMALL

    @once
    def clause(self) -> Clause:
        return self.reply.clause_at(self.start)

    @property
    def lead(self) -> str:
        """The few words before it, in lower case."""
        return self.reply.lower[max(0, self.start - 30) : self.start]

    @property
    def is_in_brackets(self) -> bool:
        """There a figure is often the last one again, in another unit."""
        return self.lead.rfind("(") > self.lead.rfind(")")

    @property
    def is_rough(self) -> bool:
        return bool(ROUGHLY.search(self.lead[-12:]))

    @property
    def is_named_a_record(self) -> bool:
        return bool(RECORD_NOUN.search(self.lead))


def values_in(reply: AgentReply, skip: Container[str] = (), most: int = MOST_VALUES) -> list[Value]:
    """Each once, but for those whose keys are to be skipped."""
    lower, reached = reply.lower, 0
    found: dict[str, Value] = {}
    while len(found) < most and (trigger := _TRIGGER.search(lower, reached)):
        at = trigger.start()
        before = lower[max(reached, at - 64) : at].removesuffix(":" if lower[at] == "/" else "")
        word = before[len(before.rstrip(_WORD_CHARACTERS)) :].lstrip(".-_")
        match = _VALUE.match(lower, max(reached, at - 64) + len(before) - len(word))
        reached = max(at + 1, match.end("number" if match["unit"] else 0)) if match else at + 1
        if not match or match.end() <= at or (key := match[0]) in skip or key in found:
            continue
        if value := _number(reply, match) if match["number"] else _text(reply, match):
            value.key = key if value.kind != "date" else value.text
            found[value.key], reached = value, max(reached, value.start + len(value.text))
    for hint, (kind, named) in _NAMED.items():
        for match in named.finditer(reply.prose) if hint in lower else ():
            found.setdefault(match[1].lower(), Value(kind, match[1], match.start(1), reply, key=match[1].lower()))
    return list(found.values())


def _text(reply: AgentReply, match: re.Match[str]) -> Value | None:
    kind, text = cast(ValueKind, match.lastgroup), reply.prose[match.start() : match.end()]
    is_a_name = kind == "id" and (len(text) < 4 or not _TWO_DIGITS.search(text) or ("." in text and "/" not in text))
    if is_a_name or WELL_KNOWN.match(match[0]) or (kind == "street" and not text.split()[1][0].isupper()):
        return None
    return Value(kind, text, match.start(), reply)


def _number(reply: AgentReply, match: re.Match[str]) -> Value | None:
    start, digits, unit = match.start(), match["number"], match["unit"]
    before = reply.lower[max(0, start - 12) : start]
    lead = _LEAD.search(before) if before[-2:-1].isalpha() or before[-2:] == ". " else None
    if lead and lead["month"] and (day := _DAY_AND_YEAR.match(reply.lower, start)):
        return Value("date", reply.prose[start - len(lead[0]) : day.end()], start - len(lead[0]), reply)
    if lead and lead["version"] and "." in digits:
        return Value("version", digits, start, reply)
    is_amount = match["currency"] or match["after"] or (lead and lead["currency"])
    unit = "" if not unit or unit in COMMON else unit
    if not is_amount and not unit and len(digits) < 3:  # The number of an item, a step or a choice.
        return None
    end = match.end() if match["after"] else match.end("scale" if match["scale"] and is_amount else "number")
    value = Value("amount" if is_amount else "figure", reply.prose[start:end], start, reply, unit=unit)
    is_bare = not is_amount and len(digits) > 3 and digits.isdecimal()
    is_a_serial = len(digits) > 6 and not digits.endswith("000") and not unit.endswith("s")  # And no count of things.
    if is_bare and (is_a_serial or value.is_named_a_record):
        return None if WELL_KNOWN.match(digits) else Value("id", digits, start, reply)
    scale = SCALES.get(match["scale"], 1) if is_amount or unit or len(match["scale"] or "") > 1 else 1  # Or metres.
    value.numbers = [Number(one.value * scale, one.precision * scale) for one in readings(digits)]
    if value.is_rough:
        value.numbers = [number.roughly() for number in value.numbers]
    return value if value.numbers and value.numbers[0].value else None
