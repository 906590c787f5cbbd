"""Whether a value that stands where a secret might is one, and the placeholder that then takes its place."""

import hashlib
import re
from typing import NamedTuple

PLACEHOLDER = re.compile(r"\[secret:[0-9a-f]{6}\]")
SHORTEST_DISTINCTIVE = 6

# What is said about a secret, or declared of it, in the place of its value.
_REMARKS = frozenset(
    """absent accepted active ambiguous any bad blank bool boolean broken bytes compromised correct default denied
    different disabled empty enabled error expired failed false fine forbidden good gone header hidden inactive
    incorrect insecure int integer invalid long lost malformed mandatory masked mismatch missing n/a necessary
    needed new nil no none not null number ok okay old optional placeholder present private provided redacted rejected
    required reset revoked right safe secretstr secure sent set short stale str string strong success text timeout
    todo true unauthorized unavailable unchanged undefined unknown unset updated valid varchar weak wrong yes
    erforderlich falsch ungültig incorrecta inválida obligatoria requerida incorreta obrigatória invalide obligatoire
    requis неверный""".split()  # noqa: SIM905
)
_SENTENCE_WORDS = _REMARKS - {"correct", "good", "long", "new", "old", "right", "strong"} | frozenset(
    """a are at be cannot characters does field for has is key must of or password please should the this to token too
    was your debe deve doit muss должен""".split()  # noqa: SIM905
)
_STAND_IN = re.compile(
    r"""[\W_]{0,5} | [xX*•●#?_.\s-]*                          # blanked out
    | .*(?:\*{3}|•{3}).* | .*(?:\.{3}|…)                      # shortened
    | <.*> | \[[A-Za-z _-]*\] | \{[\w.\[\]'"]*\} | \{\{.* | \$[{(].* | \$[A-Z_][A-Z0-9_]*
    | %s | %\(\w+\)s | %\w+% | \$[a-z_]*(?:pass|password|token|secret|key)
    | (?i:(?:your|insert|enter|replace)[ _-][a-z _-]* | [a-z_-]+[_-]here)
    | [A-Z_]*(?:_KEY|_TOKEN|_SECRET|_PASSWORD)                # the name of the variable that holds it
    """,
    re.VERBOSE | re.DOTALL,
)
_LETTERS_AND_DIGITS = re.compile(r"(?=\D*+\d)[^A-Za-z]*+[A-Za-z]")
_SPACE = re.compile(r"\s")
_PLAIN = re.compile(r"[A-Za-z][a-z_ -]*|[A-Z_]+|[\d.:/ -]+")
_IDENTIFIER = re.compile(r"[^\W\d]++(?:[.-][^\W\d]++)*+|[A-Za-z_]\w*(?:\.[a-z_]+\d?)+")
_EAST_ASIAN_REMARK = re.compile("不能|不正|错误|錯誤|必填|必须|无效|至少|ません|ください|です|니다|세요")
_LOCATION = re.compile(r"(?:~|\.{1,2})?/[a-z._-]+(?:/|$)|[A-Z]:\\|\w+://|arn:|0x[0-9a-fA-F]{40}$")


class Found(NamedTuple):
    start: int
    end: int
    secret: str  # Without the escapes of the place where it stood.
    quote: str = ""  # Goes around the placeholder, where the secret was a JSON number.


def placeholder(secret: str, salt: bytes) -> str:
    """Long enough to tell a run's secrets apart, and too short to confirm a guess at a strong one."""
    digest = hashlib.blake2b(secret.encode(errors="surrogatepass"), key=salt, digest_size=3)
    return f"[secret:{digest.hexdigest()}]"


def is_stand_in(value: str) -> bool:
    """An agent that sends YOUR_API_KEY has made a mistake, and the diagnosis must be able to show it."""
    if value.isalnum():
        return value.lower() in _REMARKS or not value.strip("xX")
    return bool(value.lower() in _REMARKS or _STAND_IN.fullmatch(value) or PLACEHOLDER.search(value))


def is_message(value: str) -> bool:
    if _EAST_ASIAN_REMARK.search(value):
        return True
    words = value.lower().split(maxsplit=30)
    return len(words) > 1 and any(word.strip(".,:!") in _SENTENCE_WORDS for word in words)


def is_location(value: str) -> bool:
    """A path or an address says where a secret is kept."""
    return bool(_LOCATION.match(value))


def is_identifier(value: str) -> bool:
    """Words, or a name in a program."""
    return bool(_IDENTIFIER.fullmatch(value)) and not _has_random_case(value)


def is_generated(value: str) -> bool:
    """Whether a machine might have made it up: the test for names that also have harmless meanings."""
    if len(value) < 6 or _SPACE.search(value) or is_location(value):
        return False
    if _LETTERS_AND_DIGITS.match(value):
        return True
    return len(value) >= 16 and (value.isalnum() or _has_random_case(value)) and not _is_camel_case(value)


def is_distinctive(secret: str) -> bool:
    """Whether the same characters elsewhere must be the same secret. "admin" and "1234" need not be."""
    if _PLAIN.fullmatch(secret):
        return len(secret) >= (8 if secret.isdigit() else 16)
    return len(secret) >= SHORTEST_DISTINCTIVE


def _has_random_case(value: str) -> bool:
    return len(re.findall("[a-z][A-Z]", value)) >= 3 and not _is_camel_case(value)


def _is_camel_case(value: str) -> bool:
    return bool(re.fullmatch(r"[a-z._]*+(?:[A-Z][a-z._]{2,}+)++", value))
