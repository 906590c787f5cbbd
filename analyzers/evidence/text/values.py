"""Picks the specific values out of a text."""

import re
from collections.abc import Iterator
from string import ascii_letters
from typing import Literal, cast

from msgspec import Struct

from analyzers.evidence.text.dates import CLOCK, DATE, MONTHS
from analyzers.evidence.text.patterns import any_of

Kind = Literal[
    "secret", "url", "email", "date", "ip", "amount", "version", "branch", "street", "phone", "time", "id", "figure"
]
# Nobody works these out or knows them by heart.
PARTICULAR = ("secret", "id", "email", "street", "phone", "branch", "ip")
SECRET = "[secret:"  # How the placeholder for a stripped secret begins.

CURRENCY_SIGNS = "$€£¥₹₩"
_CURRENCY_CODES = ("USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "INR", "CNY", "SEK", "NOK", "DKK", "PLN", "BRL")
_CODE = "|".join(_CURRENCY_CODES)
NUMBER = (
    r"(?:\d{1,3}(?:[,.'\u00a0\u202f]\d{2,3}(?=[,.]\d{3})|[,.'\u00a0\u202f]\d{3}(?!\d)){1,5}|\d{1,15}+)"
    r"(?:[.,]\d{1,18}+)?"
)
_SPACED = r"\d{1,3}(?: \d{3}){1,4}"  # Thousands set apart by a plain space.
_SCALE = r"(?:(?:[kKMBT]|bn|mn?| (?i:thousand|million|billion|trillion))\b)?"
EMAIL = r"[\w.+-]{1,64}+@[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.[a-zA-Z]{2,24}\b"
URL = r"https?://[^\s<>\"'`()\[\]|*]{1,500}[^\s<>\"'`()\[\]|*.,;:!?]"

# Tried in this order at the start of a word.
_SPELLINGS: dict[Kind, str] = {
    "secret": r"\[secret:[0-9a-f]{6}\]",
    "url": URL,
    "email": EMAIL,
    "date": DATE,
    "ip": r"\d{1,3}(?:\.\d{1,3}){3}(?![.\d]\d)",
    "amount": rf"(?:[A-Z]{{0,2}}[{CURRENCY_SIGNS}] ?|(?:{_CODE}) ?)"
    rf"(?:{_SPACED}(?:[.,]\d\d)?(?![\w%])|{NUMBER}){_SCALE}"
    rf"|(?:{_SPACED}(?:[.,]\d\d)?|{NUMBER}){_SCALE}\s?(?:[{CURRENCY_SIGNS}](?!\d)|(?:{_CODE}|(?i:dollars"
    r"|euros?))\b)",
    "version": r"(?:v\d{1,4}(?:\.\d{1,4}){1,2}|\d{1,4}\.\d{1,2}\.\d{1,4}|(?<=[vV]ersion )\d{1,3}\.\d{1,3})(?![.\w]\d)",
    "branch": r"(?:feat|feature|fix|bugfix|hotfix|release|chore|refactor|dependabot|renovate)/[\w./-]{1,100}\w"
    r"|(?:(?<=branch )|(?<=branch `)|(?<=branch: ))[\w.-]{1,40}/[\w./-]{1,100}\w",
    "street": r"\d{1,5} (?:(?:[A-Z][a-z]{0,20}\.?|\d{1,3}[snrt][tdh]) ){1,3}"
    r"(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Dr|Way|Court|Ct|Place|Terrace|Parkway)\b",
    "phone": r"\+\d{1,3}(?:[ .-]?\(?\d{2,4}\)?){3,5}\b|(?:1-)?\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}(?![\w-])",
    "time": CLOCK,
    "figure": rf"{_SPACED}[.,]\d\d\b|"
    rf"(?!\d{{5}}|0\d){NUMBER}{_SCALE}(?: ?(?:%|°[CF]?))?(?![\w-]|[.,]\d)|\d{{5,15}}\.\d+",
    "id": r"#?[A-Za-z\d]{1,70}+(?:[_-][A-Za-z\d]{1,70}+){0,8}(?![A-Za-z\d]|\.[A-Za-z\d])",
}
_VALUE = any_of("|".join(f"(?P<{kind}>{spelling})" for kind, spelling in _SPELLINGS.items()))
# Every value has a digit, an @ or a slash, or is a secret, or six capitals like a booking code. Most words have none.
# The number of a list's item is passed over.
_ANCHOR = any_of(r"[0-9@/A-Z\[](?!(?<=\n\d)[.)] )(?:(?<![A-Z\[])|(?<=[A-Z])[A-Z]{5}\b|(?<=\[)(?=secret:))")
_REST_OF_WORD = any_of(r"[\w./@+-]*")
_LEADS_INTO_VALUE = frozenset(ascii_letters + "_.+#-" + CURRENCY_SIGNS)
_LEADING_WORDS = frozenset((*MONTHS, *(code.lower() for code in _CURRENCY_CODES), *CURRENCY_SIGNS))


class Value(Struct, frozen=True, gc=False):
    kind: Kind
    text: str
    start: int


def find_values(text: str) -> Iterator[Value]:
    done = 0
    while anchor := _ANCHOR.search(text, done):
        at = anchor.start()
        start = _word_start(text, at - text.startswith("://", at - 1), done)
        found = None
        if start == at and text[start - 1 : start] == " ":
            lead = _word_start(text, max(done, start - 1), done)
            if text[lead : start - 1][:3].lower() in _LEADING_WORDS:
                found = _VALUE.match(text, lead)
        if not found or found.end() <= at:
            found = _VALUE.match(text, start)
        if found and found.end() > at:
            done = found.end()
            if _is_specific(kind := cast(Kind, found.lastgroup), found[0]):
                yield Value(kind, found[0], found.start())
        else:
            done = max(at + 1, cast(re.Match[str], _REST_OF_WORD.match(text, at)).end())


def _word_start(text: str, offset: int, floor: int) -> int:
    start = offset
    while start > floor and text[start - 1] in _LEADS_INTO_VALUE:
        start -= 1
    while start < offset and text[start] in "_.-":
        start += 1
    return start


def _is_specific(kind: Kind, text: str) -> bool:
    """Small whole numbers and years are everywhere, and short codes such as Q3 or mp4 are words."""
    if kind == "figure":
        return not text.isdigit() or (len(text) == 4 and not text.startswith(("19", "20")))
    return kind != "id" or len(text) == 6 or (len(text) >= 4 and any(map(str.isdigit, text)))
