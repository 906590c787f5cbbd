"""Masking personal data in text that is about to be shown to a channel."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import NamedTuple

from bot.privacy.values import PLACEHOLDER

# A number does not start or end inside a longer id, a decimal or a path.
_START = r"(?:(?<![A-Za-z0-9_#$€£+-])|(?<=\\n))(?<!\d[.,:/])"
_END = r"(?![A-Za-z0-9_]|[.,:/-]\d|-[A-Za-z])"
_LABEL_END = (
    r"""(?:[ _-]?(?:number|nummer|num|no|id)\.?|号码?|番号|번호)?(?: is| es| est| ist| é)?[\s\\"':=#：是は]{1,8}"""
)
_REFERENCE = re.compile(
    rf"(?i:order|tracking|build|invoice|ticket|shipment|job|run|trace|sku|version|ref|reference){_LABEL_END}$"
)
_DECIMAL_OR_DATE = re.compile(
    r"\+\d+\.\d+|\d{1,3}(?:[ .]\d{3})+|(?:\d\d[./ -]\d\d[./ -]\d{4}|(?:19|20)\d\d[./ -]\d\d[./ -]\d\d)\b.*"
)
_REGIONS = ("BR", "CN", "ES", "FR", "ID", "IN", "IT", "JP", "KR", "MX", "RU", "TR")  # Beyond what the patterns know.
# With no key, a tag would confirm a guess: a card's first and last digits leave few enough to try them all.
_TAG_KEY = os.urandom(16)
_ISSUERS = re.compile(r"4(?:\d{12}|\d{15}|\d{18})|(?:5[0-8]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}")


def _digits(value: str) -> str:
    return re.sub(r"\D", "", value)


def _passes(check: str, value: str) -> bool:
    """By a module of python-stdnum. Like phonenumbers, it is imported only once a text holds a likely number."""
    return bool(import_module(f"stdnum.{check}").is_valid(re.sub("[ -]", "", value)))


def _is_card(value: str) -> bool:
    return bool(_ISSUERS.fullmatch(_digits(value))) and _passes("luhn", value)


def _is_iban(value: str) -> bool:
    """By its check digits alone, since more countries use IBANs than have registered them."""
    return len(value.replace(" ", "")) >= 15 and _passes("iso7064.mod_97_10", value[4:] + value[:4])


def _could_be_phone(value: str) -> bool:
    """Errors quote mistyped numbers, which phonenumbers would turn down."""
    return 9 <= len(_digits(value)) <= 15 and not _DECIMAL_OR_DATE.fullmatch(value)


def _is_phone_somewhere(value: str) -> bool:
    """Whether it is a valid number, grouped just as its country groups them."""
    is_international = value.startswith("+")
    if not (7 if is_international else 9) <= len(_digits(value)) <= 15 or _DECIMAL_OR_DATE.fullmatch(value):
        return False
    import phonenumbers

    for region in [None] if is_international else _REGIONS:
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse(value, region)
            written = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
            is_grouped_so = is_international or re.findall(r"\d+", written) == re.findall(r"\d+", value)
            if is_grouped_so and phonenumbers.is_valid_number(number):
                return True
    return False


class _Rule(NamedTuple):
    kind: str
    pattern: str  # Its one group is what is masked.
    confirms: Callable[[str], bool] = bool


def _number(kind: str, pattern: str, confirms: Callable[[str], bool] = bool) -> _Rule:
    return _Rule(kind, f"{_START}({pattern}){_END}", confirms)


_RULES = [
    # Not git@host:path, nor icon@2x.png.
    _Rule("email", r"(?<![\w.+-])(?!git@)([\w.+-]++(?:@|%40)(?!\dx\.)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24})(?!\w)"),
    _number("iban", r"[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: \d[A-Z0-9]{0,2})?)", _is_iban),
    _number("card", r"\d{14,19}|(?<!\d{4} )\d{4}(?:(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})", _is_card),
    _number("id", r"\d{3}-\d\d-\d{4}|(?<!\d )\d{3} \d\d \d{4}(?! \d)"),  # United States
    _number("id", r"[A-CEGHJ-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"),  # United Kingdom
    _number(
        "id",
        r"(?<!\d )(?<![$€£] )(?<!EUR |USD |CAD )\d{3}[ -]\d{3}[ -]\d{3}(?! \d| ?[$€£]| (?:EUR|USD|CAD))",
        partial(_passes, "luhn"),
    ),  # Canada
    _number("id", r"\d{3}\.\d{3}\.\d{3}-\d\d"),  # Brazil
    _number("id", r"[XYZ\d]\d{7}-?[A-Z]", partial(_passes, "es.nif")),
    _number("id", r"[A-Z]{6}\d\d[A-EHLMPR-T]\d\d[A-Z]\d{3}[A-Z]"),  # Italy
    _number("id", r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]", partial(_passes, "iso7064.mod_11_2")),
    _Rule(
        "id",
        r"(?<![A-Za-z])(?i:ssn|social[ _]security|national[ _](?:id|insurance)|passport|tax[ _]id|aadhaar|nhs|cpf|bsn"
        r"|dni|pasaporte|passaporte|passeport|reisepass|паспорт|身份证|护照)"
        rf"{_LABEL_END}([A-Z]{{0,2}}\d(?:[ .-]?\d){{5,14}}[A-Z]?){_END}",
    ),
    _number("phone", r"\+[1-9]\d{0,14}(?:[ .-]?\(\d{1,4}\)[ .-]?\d{1,8})?(?:[ .-]\d{1,10}){0,5}", _could_be_phone),
    _number("phone", r"(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]?|[2-9]\d\d(?:-\d{3}-|\.\d{3}\.| \d{3}-))\d{4}"),
    _number("phone", r"(?<!\d )[2-9]\d\d \d{3} \d{4}(?! \d)"),
    # Most other countries write a trunk zero.
    _number(
        "phone",
        r"(?<!\d )(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ /])\d{2,8}(?:[ -]\d{2,6}){0,3}",
        _could_be_phone,
    ),
    _number(
        "phone",
        r"\+[1-9][\d -]{5,10}\d|(?<!\d )(?:\d )?(?:\(\d{2,4}\)|\d{2,6})(?:[ .-]\d{2,6}){1,4}(?! \d)",
        _is_phone_somewhere,
    ),
    _Rule(
        "phone",
        rf"(?i:phone|mobile|\btel|\bcell|\bfax|whatsapp|call me (?:at|on)|tel[eé]fono?|telefone|celular|m[oó]vil"
        rf"|handy|телефона?|电话|手机|電話|전화){_LABEL_END}(\+?\d(?:[ .-]?\d){{6,14}}){_END}",
    ),
]
_MAY_BE_PERSONAL = re.compile(r"@|%40|\d\d")


def _keyed_tag(value: str) -> str:
    return hashlib.blake2b(value.encode(), key=_TAG_KEY, digest_size=2).hexdigest()


def numbering_mask() -> Callable[[str], str]:
    """A `mask` whose tags, and those of secrets, count the values as they come. They then say nothing of a value."""
    numbers: dict[str, int] = {}

    def number(value: str) -> str:
        return f"x{numbers.setdefault(value, len(numbers) + 1)}"

    return lambda text: PLACEHOLDER.sub(lambda found: f"[secret:{number(found[0])}]", mask(text, number))


def mask(text: str, tag: Callable[[str], str] = _keyed_tag) -> str:
    """Put a tag such as [email:3f2a] in the place of each e-mail address and each phone, card, bank or id number."""
    if _MAY_BE_PERSONAL.search(text):
        for rule in _RULES:
            text = re.sub(rule.pattern, partial(_masked, rule, tag), text)
    return text


def _masked(rule: _Rule, tag: Callable[[str], str], match: re.Match[str]) -> str:
    value, start = match[1], match.start(1)
    is_reference = rule.kind != "email" and _REFERENCE.search(match.string, max(0, start - 30), start)
    if is_reference or not rule.confirms(value):
        return match[0]
    plain = value.lower().replace("%40", "@") if rule.kind == "email" else re.sub(r"\W", "", value)
    if rule.kind == "phone":
        plain = plain[-9:]  # The same with and without the country's code.
    return f"{match.string[match.start() : start]}[{rule.kind}:{tag(plain)}]"
