"""The names under which secrets are kept, and how far each can be trusted."""

import re
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    PASSWORD = auto()  # Chosen by a person, so it can be any word.
    KEY = auto()  # Never anything but a secret.
    TOKEN = auto()  # Also a word of a text, a coin, a place in a list.
    PIN = auto()
    AUTHORIZATION = auto()
    COOKIE = auto()


def any_of(words: str) -> str:
    """A pattern, for RE2 too, that finds words of any alphabet in either case, and as JSON escapes them."""

    def spellings(letter: re.Match[str]) -> str:
        cases = sorted({letter[0], letter[0].upper()})
        return "(?:" + "|".join(rf"{case}|\\+u{ord(case):04x}" for case in cases) + ")"

    return f"(?i:{re.sub('[^ -~]', spellings, words)})"


PASSWORD_ELSEWHERE = any_of(
    "contrase(?:ñ|n)a|mi clave|clave de acceso|senha|palavra-passe|mot[ _]de[ _]passe|passwort|kennwort|wachtwoord"
    "|lösenord|hasło|şifre|пароль|kata[ _]sandi|mật khẩu|密码|密碼|パスワード|비밀번호|كلمة المرور|पासवर्ड"
)
_KEY_ELSEWHERE = any_of(
    "(?:clave|chave|chiave|clé|ключ) (?:de |d')?api|api[ -]?(?:schlüssel|ключ|キー|키)|密钥|秘钥|令牌|токен|トークン"
)
_KEY_USES = (
    "api|access|secret|private|signing|encryption|master|license|subscription|account|app|application|auth|client"
    "|consumer|service|session|admin|shared"
)
_TOKEN_USES = "access|auth|refresh|bearer|api|session|security|bot|private|secret"
_ACCOUNTS = "db|sql|redis|smtp|mail|ftp|user|admin|root|login"  # Unlike boarding_pass or first_pass.
# The first that fits counts, so that "secret_key" is not "secret".
_ENDINGS = {
    Kind.KEY: rf"(?i:(?:{_KEY_USES})[ _.-]?key|(?:{_TOKEN_USES})[_.-]?token)",
    Kind.PASSWORD: rf"(?i:pass(?:word|wd|phrase|code)|pwd|secret|(?:{_ACCOUNTS})[_.-]?(?:pass|pw))|_PASS|_PW"
    f"|{PASSWORD_ELSEWHERE}",
    Kind.TOKEN: r"(?i:token|credentials?|secrets|passwords|api[_-]?keys|(?:access|auth|api)[_-]?tokens|auth|jwt)|_KEY"
    f"|{_KEY_ELSEWHERE}",
    Kind.PIN: r"(?i:pin|cv[vc])",
    Kind.AUTHORIZATION: r"(?i:authorization)",
    Kind.COOKIE: r"(?i:cookies?)",
}
_QUALIFIER = r"(?i:[_-]?(?:\d|confirm|confirmation|hash|value|base|prod|dev|test))?"

# How a name ends. What comes before is free: DB_PASSWORD, x-api-key, clientSecret.
NAME = f"(?:{'|'.join(_ENDINGS.values())}){_QUALIFIER}"

_NAME = re.compile(
    "(?:"
    + "|".join(f"(?P<{kind.name}>{ending})" for kind, ending in _ENDINGS.items())
    + f"){_QUALIFIER}(?![A-Za-z0-9])"
)
NAME_ENDING = re.compile(f"{NAME}$")

_PLAIN_TOKENS = (
    "page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume|scroll|delta|idempotency"
    "|request|cancel|cancellation|first|last|max|per|start|end|stop|[be]os|pad|unk|sep|cls|mask|unexpected"
)
_HARMLESS = re.compile(
    rf"(?:(?:{_PLAIN_TOKENS})[ _.-]?token"
    r"|(?:public|publishable|primary|foreign|partition|sort|cache|object|s3|issue|project|idempotency)_key"
    r"|(?:prior|pre|payment)[ _.-]?auth(?:orization)?|[a-z]pin|oldpwd"
    r"|(?:has|is|use|show|needs?|requires?|forgot)[_-](?:password|secret))$"
)
_WORD_BEFORE = re.compile(r"[ _.-]?\d?[A-Za-z]*")  # Read backwards.


def name_at(text: str, position: int) -> tuple[Kind, int] | None:
    """The kind of the name whose telling part starts here, and where the name ends."""
    if not (name := _NAME.match(text, position)):
        return None
    before = _WORD_BEFORE.match(text[max(0, position - 16) : position][::-1])
    assert before and name.lastgroup
    return None if _is_harmless(before[0][::-1] + name[0]) else (Kind[name.lastgroup], name.end())


def ends_in_name(text: str) -> bool:
    return bool(NAME_ENDING.search(text, max(0, len(text) - 30)))


@lru_cache(maxsize=256)
def _is_harmless(name: str) -> bool:
    return bool(_HARMLESS.search(name.lower()))
