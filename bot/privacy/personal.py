"""Masking personal data in text that is about to be shown to a channel."""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

# A number does not start or end inside a longer id, a decimal or a path.
_START = r"(?:(?<![\w#$€£+-])|(?<=\\n))(?<!\d[.,:/])"
_END = r"(?![\w]|[.,:/-]\d|-[A-Za-z])"
_LABEL_END = r"""(?:[ _-]?(?:number|num|no|id)\.?)?(?: is)?[\s\\"':=#]{1,8}"""
_REFERENCE = re.compile(
    rf"(?i:order|tracking|build|invoice|ticket|shipment|job|run|trace|sku|version|ref|reference){_LABEL_END}$"
)
_ISSUERS = re.compile(r"4(?:\d{12}|\d{15}|\d{18})|(?:5[0-8]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}")


def _digits(value: str) -> str:
    return re.sub(r"\D", "", value)


def _passes_luhn(value: str) -> bool:
    digits = [int(digit) for digit in reversed(_digits(value))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_card(value: str) -> bool:
    return bool(_ISSUERS.fullmatch(_digits(value))) and _passes_luhn(value)


def _is_iban(value: str) -> bool:
    compact = value.replace(" ", "")
    return len(compact) >= 15 and int("".join(str(int(sign, 36)) for sign in compact[4:] + compact[:4])) % 97 == 1


def _is_phone(value: str) -> bool:
    is_decimal_or_date = re.fullmatch(r"\+\d+\.\d+|\d\d[./ -]\d\d[./ -]\d{4}\b.*", value)
    return 9 <= len(_digits(value)) <= 15 and not is_decimal_or_date


def _is_spanish_id(value: str) -> bool:
    number = _digits(value[:-1].translate(str.maketrans("XYZ", "012")))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[int(number) % 23] == value[-1]


def _is_chinese_id(value: str) -> bool:
    return sum((10 if sign == "X" else int(sign)) << place for place, sign in enumerate(reversed(value))) % 11 == 1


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
    _number("id", r"(?<!\d )\d{3}[ -]\d{3}[ -]\d{3}(?! \d)", _passes_luhn),  # Canada
    _number("id", r"\d{3}\.\d{3}\.\d{3}-\d\d"),  # Brazil
    _number("id", r"[XYZ\d]\d{7}-?[A-Z]", _is_spanish_id),
    _number("id", r"[A-Z]{6}\d\d[A-EHLMPR-T]\d\d[A-Z]\d{3}[A-Z]"),  # Italy
    _number("id", r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]", _is_chinese_id),
    _Rule(
        "id",
        r"(?<![A-Za-z])(?i:ssn|social[ _]security|national[ _](?:id|insurance)|passport|tax[ _]id|aadhaar|nhs|cpf|bsn)"
        rf"{_LABEL_END}([A-Z]{{0,2}}\d(?:[ .-]?\d){{5,14}}[A-Z]?){_END}",
    ),
    _number("phone", r"\+[1-9]\d{0,14}(?:[ .-]?\(\d{1,4}\)[ .-]?\d{1,8})?(?:[ .-]\d{1,10}){0,5}", _is_phone),
    _number("phone", r"(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]?|[2-9]\d\d(?:-\d{3}-|\.\d{3}\.| \d{3}-))\d{4}"),
    _number("phone", r"(?<!\d )[2-9]\d\d \d{3} \d{4}(?! \d)"),
    # Most other countries write a trunk zero.
    _number(
        "phone",
        r"(?<!\d )(?:(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ /])\d{2,8}(?:[ -]\d{2,6}){0,3}|0[1-9](?:\.\d\d){4})",
        _is_phone,
    ),
    _Rule(
        "phone",
        rf"(?i:phone|mobile|\btel|\bcell|\bfax|whatsapp|call me (?:at|on)){_LABEL_END}"
        rf"(\+?\d(?:[ .-]?\d){{6,14}}){_END}",
    ),
]
_COMPILED = [(re.compile(rule.pattern), rule) for rule in _RULES]
_MAY_BE_PERSONAL = re.compile(r"@|%40|\d\d")


def mask(text: str) -> str:
    """Put a tag such as [email:3f2a] in the place of each e-mail address and each phone, card, bank or id number."""
    if _MAY_BE_PERSONAL.search(text):
        for pattern, rule in _COMPILED:
            text = pattern.sub(partial(_masked, rule), text)
    return text


def _masked(rule: _Rule, match: re.Match[str]) -> str:
    value, start = match[1], match.start(1)
    is_reference = rule.kind != "email" and _REFERENCE.search(match.string, max(0, start - 30), start)
    if is_reference or not rule.confirms(value):
        return match[0]
    plain = value.lower().replace("%40", "@") if rule.kind == "email" else re.sub(r"\W", "", value)
    if rule.kind == "phone":
        plain = plain[-9:]  # The same with and without the country's code.
    # Two bytes tell a message's values apart, yet thousands of possible numbers share each tag.
    tag = hashlib.blake2b(plain.encode(), digest_size=2).hexdigest()
    return f"{match.string[match.start() : start]}[{rule.kind}:{tag}]"
