"""Secrets that are known by their own shape, or by the syntax around them."""

import re
from base64 import b64decode
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from bot.privacy.values import Found, is_generated, is_stand_in

# Each vendor's prefix, with just enough of the key to be sure of it.
_KEYS = "|".join(
    [
        r"[sr]k_(?:live|test)_\w{10}|whsec_\w{16}",  # Stripe
        r"gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20}|glpat-[\w-]{16}",  # GitHub, GitLab
        r"xox[abceprs]-[A-Za-z0-9-]{10}|xapp-\d-[A-Za-z0-9-]{10}",  # Slack
        r"A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30}|GOCSPX-[\w-]{20}",  # AWS, Google
        r"(?:hf|gsk|r8|npm|ntn|shpat|shpss|dop_v1|lin_api|sbp)_[A-Za-z0-9]{30}",
        r"(?:xai|pplx|tvly|tvly-dev)-[A-Za-z0-9]{30}",
        r"lsv2_(?:pt|sk)_\w{16}|pypi-AgE[\w-]{20}|dapi[0-9a-f]{32}|ATATT3[\w-]{20}",
    ]
)
_DOTTED_KEYS = r"ya29\.[\w-]{20}|SG\.[\w-]{16,32}\.[\w-]{16}|hvs\.[\w-]{20}"  # Google, SendGrid, Vault
_PRIVATE_KEY = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_SLASH = r"\\{0,8}/"
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_ARGUMENTS = r"(?: [^\n|;&]{0,200}?)?"
_ARGUMENT = r"""[^\s"'\\`]{1,200}"""
_GAP = r"""[\\"'`(\[\])]{0,4}"""
_REJECTION = (
    r"(?i:api[ _-]?key|(?:invalid|incorrect|bad|wrong|expired|revoked) (?:key|credentials)|unauthorized"
    r"|authentication failed)(?: (?:provided|given|used|is|not|valid|invalid|for|with|key)){0,3}"
    rf"[ :=-]{{1,3}}{_GAP}"
)
_VERDICT = r"(?:is |was |has |has been )?(?:not valid|not authori|invalid|expired|revoked|disabled|rejected|lacks)"
_BARE_KEY = r"([\w-]{20,}=*)"


def _is_key(value: str) -> bool:
    return is_generated(value) and bool(re.search("[A-Za-z0-9]{12}", value))


def _is_random(key: str) -> bool:
    return not re.fullmatch(r"[a-z_-]+", key)


def _is_name_and_password(encoded: str) -> bool:
    try:
        return bool(re.fullmatch(rb"[!-9;-~]+:[ -~]*", b64decode(encoded)))
    except ValueError:
        return False


def _without_line_breaks(key: str) -> str:
    return re.sub(r"\\+[nr]|[\s\\]", "", key)


class Shape(NamedTuple):
    hint: str  # For RE2. Of bounded length, or a text full of near misses would take quadratic time.
    pattern: str  # Matched where the hint starts. Its one group is the secret.
    is_secret: Callable[[str], bool] = bool
    plain: Callable[[str], str] = str


_SHAPES = [
    Shape(_KEYS, rf"{_WORD_START}((?:{_KEYS})[\w-]*)"),
    Shape(_DOTTED_KEYS, rf"{_WORD_START}((?:{_DOTTED_KEYS})[\w-]*(?:\.[\w-]+)*)"),
    # OpenAI, Anthropic and many more; but "sk-learn-compatible-estimator" is words.
    Shape(r"sk-[\w-]{16}", rf"{_WORD_START}(?=sk-[a-z_-]{{0,24}}(?:[A-Z0-9]|[a-z]{{20}}))(sk-[\w-]{{16,}})"),
    # A JSON Web Token.
    Shape(r"eyJ[\w-]{8}", rf"{_WORD_START}(?<![_-])(eyJ[\w-]{{8,}}+\.[\w-]{{2,}}+(?:\.[\w-]+)+)"),
    # A key that was cut off has no last line.
    Shape(
        _PRIVATE_KEY,
        rf"({_PRIVATE_KEY}(?:(?:[\w\s+/=:,.()]|\\+[nr/]|-(?!-))*+-----END [A-Z0-9 ]{{1,40}}-----"
        r"|(?:(?:\s|\\+[nr])*+[A-Za-z0-9+/=]{16,})++))",
        plain=_without_line_breaks,
    ),
    Shape(r"(?i:bearer) [\w.~+/-]{8}", r"(?i:bearer) ([\w~+/-][\w.~+/-]*[\w~+/-]=*)", is_generated),
    Shape(r"Basic [\w+/]{8}", r"Basic ([A-Za-z0-9+/]+=*)", _is_name_and_password),
    # In an address: a password, or a token in the place of a user's name.
    Shape(
        rf":{_SLASH}{_SLASH}[^\s/:\"]{{0,64}}:[^\s/]{{1,3}}(?:[^\s/\d]|\d{{0,20}}[^\s/\d\"\\])|:{_SLASH}{_SLASH}[\w.%-]*:\d+@",
        r"""://(?:\[secret:\w+\]|[^\s/:"'?#\[]{0,64}):([^\s/"]{1,1000})@(?=[\w\[])""",
        plain=unquote,
    ),
    Shape(rf":{_SLASH}{_SLASH}[\w-]{{20,100}}@", r"://([\w-]+)@", is_generated),
    # Addresses that are themselves the key.
    Shape(r"hooks\.slack\.com", r"hooks\.slack\.com/(?:services|workflows|triggers|commands|actions)/([\w/]{20,})"),
    Shape(r"discord(?:app)?\.com", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})"),
    Shape(r":AA[\w-]{33}", r"(?<=\d{6}):(AA[\w-]{33,})"),  # Telegram
    Shape(
        r"(?:[?&;]|u0026)(?i:key|app_?id|sig|signature|x-amz-signature|x-goog-signature)(?:=|\\{1,8}u003d)[\w%+/-]{16}",
        r"[?&;][\w-]+=([\w%+/=-]+)",
        _is_random,
        unquote,
    ),
    # A key that a service quotes as it turns it down.
    Shape(rf"{_REJECTION}[\w-]{{20}}", rf"{_REJECTION}{_BARE_KEY}", _is_key),
    Shape(rf"(?i:key) {_GAP}[\w-]{{20,100}}{_GAP} {_VERDICT}", rf"(?i:key) {_GAP}{_BARE_KEY}", _is_key),
    # Programs that take a password after a flag of one letter.
    Shape(r"curl ", rf"""curl{_ARGUMENTS} (?:-u ?|--user[ =])\\*["']?[^\s:"']{{0,64}}:({_ARGUMENT})"""),
    Shape(r"mysql(?:dump|admin)? ", rf"""mysql\w*{_ARGUMENTS} -p\\*["']?({_ARGUMENT})"""),
    Shape(r"sshpass |docker login ", rf"""(?:sshpass|docker login{_ARGUMENTS}) -p ?\\*["']?({_ARGUMENT})"""),
    Shape(r"redis-cli ", rf"""redis-cli{_ARGUMENTS} -a \\*["']?({_ARGUMENT})"""),
    Shape(r"(?i:identified by |with password )|PASSWORD '", r"(?i:identified by|(?:with )?password) '([^'\n]{1,200})'"),
]
_ANY_SHAPE = re.compile("|".join(f"(?:{shape.pattern})" for shape in _SHAPES), re.ASCII)
# Any vendor's prefix turns up by chance in a megabyte of base64.
_BLOB_LENGTH = 200
_INSIDE_BLOB = re.compile(rf"[\w+/-]{{{_BLOB_LENGTH}}}\w", re.ASCII)

HINTS = [shape.hint for shape in _SHAPES]


def secret_at(text: str, position: int) -> list[Found]:
    if position >= _BLOB_LENGTH and _INSIDE_BLOB.match(text, position - _BLOB_LENGTH):
        return []
    if (match := _ANY_SHAPE.match(text, position)) and (group := match.lastindex):
        shape, value = _SHAPES[group - 1], match[group]
        if shape.is_secret(value) and not is_stand_in(value):
            return [Found(*match.span(group), shape.plain(value))]
    return []
