"""The names under which secrets are kept, and how far each can be trusted."""

import re
from enum import Enum, auto


class Kind(Enum):
    PASSWORD = auto()  # Chosen by a person, so it can be any word.
    KEY = auto()  # Never anything but a secret.
    TOKEN = auto()  # Also a word of a text, a coin, a place in a list.
    PIN = auto()
    AUTHORIZATION = auto()
    COOKIE = auto()


_KEY_USES = (
    "api|access|secret|private|signing|encryption|master|license|subscription|account|app|application|auth|client"
    "|consumer|service|session|admin|shared"
)
_TOKEN_USES = "access|auth|refresh|bearer|api|session|security|bot|private|secret"
_ACCOUNTS = "db|sql|redis|smtp|mail|ftp|user|admin|root|login"  # Unlike boarding_pass or first_pass.
_ENDINGS = {
    Kind.PASSWORD: rf"(?i:pass(?:word|wd|phrase|code)|pwd|secret|(?:{_ACCOUNTS})[_.-]?(?:pass|pw))|_PASS|_PW",
    Kind.KEY: rf"(?i:(?:{_KEY_USES})[ _.-]?key|(?:{_TOKEN_USES})[_.-]?token)",
    Kind.TOKEN: r"(?i:token|credentials?|secrets|passwords|api[_-]?keys|(?:access|auth|api)[_-]?tokens|auth|jwt)|_KEY",
    Kind.PIN: r"(?i:pin|cv[vc])",
    Kind.AUTHORIZATION: r"(?i:authorization)",
    Kind.COOKIE: r"(?i:cookies?)",
}
_QUALIFIER = r"(?i:[_-]?(?:\d|confirm|confirmation|hash|value|base|prod|dev|test))?"
_NAMES = {kind: re.compile(f"(?:{ending}){_QUALIFIER}(?![A-Za-z0-9])") for kind, ending in _ENDINGS.items()}

# How a name ends. What comes before is free: DB_PASSWORD, x-api-key, clientSecret.
NAME = f"(?:{'|'.join(_ENDINGS.values())}){_QUALIFIER}"

_HARMLESS = re.compile(
    r"(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume|scroll|delta|idempotency"
    r"|request|cancel|cancellation|first|last|max|per|start|end|stop|[be]os|pad|unk|sep|cls|mask"
    r"|unexpected)[ _.-]?token"
    r"|(?:public|publishable|primary|foreign|partition|sort|cache|object|s3|issue|project|idempotency)_key"
    r"|(?:prior|pre|payment)[ _.-]?auth(?:orization)?|[a-z]pin|oldpwd"
    r"|(?:has|is|use|show|needs?|requires?|forgot)[_-](?:password|secret)"
)


def name_at(text: str, position: int) -> tuple[Kind, int] | None:
    """The kind of the name whose telling part starts here, and where the name ends."""
    ends = {kind: match.end() for kind, pattern in _NAMES.items() if (match := pattern.match(text, position))}
    if not ends:
        return None
    kind = max(ends, key=ends.__getitem__)  # "secret_key" is not "secret".
    whole = text[max(0, position - 16) : ends[kind]].lower()
    return None if any(found.end() == len(whole) for found in _HARMLESS.finditer(whole)) else (kind, ends[kind])
