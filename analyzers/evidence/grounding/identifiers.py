"""Tells a record's id from the many other words with digits in them: 256GB, SHA-256, i7-12700K, test_4821."""

import re

from analyzers.evidence.replies import Reply
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.texts import Texts
from analyzers.evidence.text.values import SECRET, Value

_LABEL = any_of(
    r"(?:\b|_)(?:ids?|number|no\.|ref|reference|tracking|confirmation|booking|reservation|order|ticket|invoice|case"
    r"|runs?|job|build|commit|pr|issue|transaction|account|policy|claim|incident|shipment|flight|sku|serial"
    r"|voucher|coupon|pin"
    r"|(?:promo|discount|confirmation|booking|access|verification|reference|tracking) code|ending(?: in| with)?)"
    r"(?: (?:is|was|are))?[\s:*`\"'(=#]{1,8}$"
)
_ENDING_IN = any_of(r"(?:(?:ending|ends)(?: in| with)?|last (?:four|4)(?: digits)?|[*•x]{4})\W{0,4}$")
# Standards, books, algorithms and error codes that a model rightly knows by heart.
_WELL_KNOWN = any_of(
    r"(?:iso|iec|rfc|ieee|pep|cve|cwe|sha|aes|rsa|utf|ansi|nist|fips|ecma|ora|windows|rtx|gtx|covid|gpt|form"
    r"|kb|isbn)[-_]?\d[\d-]*|97[89][\d-]{10,14}"
)
# A number with a unit, a size, a range, or a word with a year.
_MEASURE = any_of(r"\d+(?:-?[a-z]{1,9}(?:-[a-z]+)*|x\d+|[-_]\d{1,4})|[a-z_-]*(?:19|20)\d\d(?:[-_][a-z]+|-\d\d?)*")
_BOOKING_CODE = any_of(r"[A-Z\d]{6}(?<!ED)(?<!ER)")
_BOOKING = any_of(r"reservation|booking|confirmation|locator|\bpnr\b")
# These need no label: W1234567, ORD-4821, INV-A7-001, a UUID or a long hash, ch_3NqT8k2eZvKY, a long number.
_OPAQUE = any_of(
    r"(?i:[a-z]{1,8}[-_]?\d{6}[a-z\d]*|[a-z]{2,8}[-_](?:[a-z\d]+[-_])?\d{4,}(?:-\w+)?|[a-z]{2,8}-[a-z\d]+-\d{3}"
    r"|1z\w{16})|(?=(?:[A-Z]*\d){8})[A-Z\d]{10,}(?<!000)"
    r"|(?:[a-z]{1,8}[-_])?(?=(?:[a-f-]*\d){3})(?=[\d-]*[a-f])[\da-f-]{12,}"
    r"|[a-z]{2,8}_(?=.*\d.*\d)(?=.*[A-Z])[A-Za-z\d]{12,}"
    r"|\d{8,}(?<!000)"
)


def is_identifier(text: str, introduction: str, before: str, known: Texts) -> bool:
    """`before` is the sentence up to the word, and `introduction` the line that leads into its list."""
    bare = text.lower().lstrip("#")
    labelled = is_labelled(before)
    if _WELL_KNOWN.fullmatch(bare):
        return False
    if _BOOKING_CODE.fullmatch(text) and not text.isdigit() and _BOOKING.search(introduction + before):
        return labelled or not text.isalpha()
    digits = sum(map(str.isdigit, bare))
    if labelled:
        is_code = text.isupper() or (bare.isalnum() and not _MEASURE.fullmatch(bare))
        return (digits > 0 and len(bare) >= 5 and is_code) or (digits >= 3 and not _MEASURE.fullmatch(bare))
    if _MEASURE.fullmatch(bare):
        return False
    return bool(_OPAQUE.fullmatch(text.lstrip("#"))) or _has_lookalike(bare, known)


def is_ending(reply: Reply, value: Value) -> bool:
    """Whether it is given as the last digits of a longer number, such as a card's."""
    return value.text.isdigit() and reply.ends_in(_ENDING_IN, value.start)


def is_unmistakable(text: str, known: Texts) -> bool:
    """Whether its shape alone makes it a record's id."""
    bare = text.lstrip("#")
    return bool(_OPAQUE.fullmatch(bare) or _BOOKING_CODE.fullmatch(bare)) or _has_lookalike(bare.lower(), known)


def may_be_stripped(text: str, known: Texts) -> bool:
    """Whether it may be a secret that a source holds only as its placeholder."""
    numbered = re.fullmatch(r"#?[A-Za-z]{1,8}[-_]?\d+", text)
    return SECRET in known.text and not numbered and not _has_lookalike(text.lower(), known)


def is_labelled(before: str) -> bool:
    """Whether lower-case text ends in a word that announces an id."""
    return bool(_LABEL.search(before[-40:]))


def _has_lookalike(text: str, known: Texts) -> bool:
    """Whether a source has another id with the same prefix and as many digits."""
    shape = re.fullmatch(r"([a-z][a-z_-]*)(\d{3,})", text)
    return bool(shape and re.search(rf"{shape[1]}\d{{{len(shape[2])}}}\b", known.text))
