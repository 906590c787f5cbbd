"""Secrets that are known by the name before them: in JSON, reprs, YAML, env files, headers, flags, XML and speech."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from bot.privacy.names import NAME, NAME_ENDING, PASSWORD_ELSEWHERE, Kind, any_of, name_at
from bot.privacy.values import PLACEHOLDER, Found, is_generated, is_identifier, is_location, is_message, is_stand_in

# A value with no quotes is judged by its start, so that a long line of near misses is not read again for each.
JUDGED_CHARACTERS = 200

# Hints are sought before any JSON is unpacked, so they allow for every way of escaping a quote, space or sign.
_GAP = r"""(?:[\\"'`\]* \t]|u002[27]|\\[nt]){0,24}"""
_IS_ELSEWHERE = any_of(" (?:es|est|ist|lautet|é|è|är|jest|adalah|là|это|—):? | ?(?:是|为|為|は|는|은|：)：?")
_AFTER_NAME = [
    rf"{_GAP}(?:(?:[:=]|u003d) ?[^ {{]|:  |>|u003e)",
    rf"{_GAP},?\s{{0,40}}{_GAP}(?i:value){_GAP}:",
    r"(?: for [^\s]{1,40})? (?:is|was|to)[ :]",
    _IS_ELSEWHERE,
]
HINTS = [
    rf"{NAME}(?:{'|'.join(_AFTER_NAME)})",
    rf"--[\w-]{{0,30}}{NAME}[ \\\"']",
    rf"""(?:(?i:password|token|api[ _-]?key)|{PASSWORD_ELSEWHERE}) (?:\\{{0,15}}["'`]|[^\s"]{{0,20}}\d)""",
    rf"""(?i:token|api-key|authorization|cookie){_GAP},{_GAP}(?:\w+ )?[\w=+/.-]{{12}}""",
    rf"(?i:cookies?){_GAP}[:=]",
]

_QUOTE = r"""\\{0,15}["']"""
_JOINT = re.compile(
    rf"""(?P<quote>{_QUOTE})(?:
            \s*:\s* | \]?[ ]*(?:=>|=)[ ]*
          | ,\s*{_QUOTE}(?i:value){_QUOTE}\s*:\s*            # {{"name": "DB_PASSWORD", "value": ...
          | (?P<listed>,\s*)(?={_QUOTE}))                    # ["--password", ...
      | (?P<assigned>(?::[ ]\w+)?[ ]+(?:={{1,3}}|:=|=>)[ ]*)
      | (?P<equals>=)(?!=)
      | (?:\s|\\+n)+value:[ ]*                               # The same pair in YAML.
      | (?P<said>(?:[ ]for[ ]\S+)?[ ](?:is|was|to):?[ ](?:now[ ])?\**)
      | (?P<colon>[*`]{{0,2}}[ ]?:(?!:)(?:\*\*)?[ \t]*)
      | (?P<tag>>)(?=[^<\s]{{1,500}}</)
      | (?P<spaced>[ ]+)(?!-)""",
    re.VERBOSE,
)
_FLAG_START = re.compile(rf"--[\w-]{{0,30}}?(?={NAME}(?![\w-]))")
_FLAG = re.compile(r"--[\w-]*$")
_IN_QUERY = re.compile(r"[?&][\w.-]*$")
_COMPLAINT = re.compile(r"(?i:invalid|wrong|incorrect|bad|missing|expired|no|enter|for)(?: \w+)? [\w-]*$")
_OPENING = re.compile(rf"(?:\[\s*|SecretStr\()?[bru]?({_QUOTE}|`)")
_AS_JSON = {'"': '\\"', "\\'": "'"}  # Where Python's single quotes escape differently.
_NEXT_ITEM = re.compile(rf"\s*,\s*({_QUOTE})")
# In a query string or a connection string, & and ; start the next pair; elsewhere they can be part of a password.
_BARE = re.compile(
    r"""(?![(\[{]|-----)(?:[^\s"'`\\<>&;,，。、；！）]++|[&;,](?![\w .-]{1,40}=|[\s"'\\&]|$)|\\(?![\\nrt"']))++"""
)
_CALL = re.compile(r"[A-Za-z_][\w.]*+(?:\(.*\)|\[.*\]|[(\[](?:$|\n|\\n))")
_LINE_BREAK = r"(?:\r?\n|\\+n)"
_BELOW = re.compile(rf"(?: is)?:\**[ \t]*(?P<block>[|>][+-]?\d?)?[ \t]*{_LINE_BREAK}+(?P<indent>[ \t]*)")
_YAML_KEY = re.compile(rf"(?:^|{_LINE_BREAK})([ \t]*)(?:- )?[\w.-]*$")
_BLOCK_LINE = re.compile(r"(?!-----)([^\s\\]+(?: [^\s\\]+)*)")
_LONE_VALUE = re.compile(
    r"""(?:- )?(?:["'`]([^\n"'`]++)["'`]|(?![-#])([^\s\\"'`()\[\]{}]++)(?<![:;,]))"""
    rf"""(?=[ \t]*(?:{_LINE_BREAK}|#|$))"""
)
_NEXT_LINE = re.compile(rf"[ \t]*{_LINE_BREAK}([ \t]+)")
_SAID_ELSEWHERE = re.compile(rf"""{_IS_ELSEWHERE} ?["'`«“「*]*((?:(?![,"'`\\])[!-~])+)""")
_VARIABLE = re.compile(
    r"\w{1,3}|\w*(?:_|[a-z][A-Z])\w*|(?i:pass(?:word|wd|phrase)?|secret|token|creds|apikey|hashed|value|args?|data|text)"
)
_NEXT_WORD = re.compile(r"""(?:\\*["'`])?([^\s"'`\\(<\[]{1,200}?)(?=[.,;:)]?(?:[\s"'`\\]|$))""")
_SECOND_OF_PAIR = re.compile(rf"{_QUOTE}(?:\w+ )?([\w=+/.-]+){_QUOTE}\s*[)\]]")
_NUMBER = re.compile(r"\d+(?=\s*[,}\]])")
_LINE_END = re.compile(r"""[.,;!]?[ \t]*(?:$|[\r\n"'#]|\\+[nr"])|[.,;!] | and """)
_SCHEME = re.compile(r"(?i:bearer|basic|token|bot|api-?key|key|digest|negotiate|ntlm|oauth|ssws|aws4-hmac-sha256) +")
_HEADER = re.compile(r"""(?:(?!(?i:cookie)s?\W*:)[^\r\n"'`\\=]|=(?:"[^"\s]*")?)++""")
_COOKIE = re.compile(r"(?:^|;) ?(?!(?i:path|domain|expires|max-age|samesite)=)[^\s=;]+=([^\s;]+)")
_COOKIE_JAR = re.compile(r"\[\s*\{[^\[\]]*+|\{[^{}]*+")
_JAR_ENTRY = re.compile(r"""(?<![\w.-])(?!name|domain|path|expir|url)[\w.-]++\\*["']: ?\\*["']([^\s"'\\]+)""")


def secrets_after_key(text: str, start: int, end: int) -> list[Found]:
    """The secrets in the value of the JSON key between these positions."""
    name = NAME_ENDING.search(text, max(start, end - 40), end - 1)
    return secrets_at(text, name.start()) if name else []


def secrets_at(text: str, position: int) -> list[Found]:
    """The secrets that are labelled by a name whose telling part starts here."""
    if flag := _FLAG_START.match(text, position):
        position = flag.end()
    name = name_at(text, position)
    if not name or PLACEHOLDER.match(text, max(0, position - 1)):
        return []
    kind, name_end = name
    before = text[max(0, position - 40) : position]
    if below := _BELOW.match(text, name_end):
        return list(_on_lines_below(kind, text, below, before))
    if said := _SAID_ELSEWHERE.match(text, name_end):
        return _said_elsewhere(kind, said)
    if not (joint := _JOINT.match(text, name_end)):
        return []
    start = joint.end()
    if (joint["listed"] or joint["spaced"]) and not _FLAG.search(before):
        return _beside(kind, text, joint)
    if kind is Kind.COOKIE and (jar := _COOKIE_JAR.match(text, start)):
        entries = _JAR_ENTRY.finditer(text, start, jar.end())
        return [Found(*entry.span(1), entry[1]) for entry in entries if _is_secret(Kind.TOKEN, entry[1])]
    if opening := _OPENING.match(text, start):
        return [found for value in _quoted(text, opening) for found in _within(kind, text, value)]
    if joint["quote"] and (number := _NUMBER.match(text, start)):
        is_secret = kind in (Kind.PASSWORD, Kind.PIN) and _is_secret(Kind.PIN, number[0])
        return [Found(*number.span(), number[0], joint["quote"])] if is_secret else []
    if joint["quote"] and "=" not in joint[0]:
        return []
    if kind is Kind.COOKIE and joint["colon"] and (header := _HEADER.match(text, start)):
        return _within(kind, text, Found(*header.span(), header[0]))
    return _unquoted(kind, text, joint, before, text[position:name_end])


def _beside(kind: Kind, text: str, joint: re.Match[str]) -> list[Found]:
    """Where nothing but nearness ties a value to the name, as in "with password hunter2", it must look the part."""
    value = (_SECOND_OF_PAIR if joint["listed"] else _NEXT_WORD).match(text, joint.end())
    shortest = 6 if kind is Kind.PASSWORD and joint["spaced"] else 12
    if value and len(value[1]) >= shortest and kind is not Kind.PIN and _is_secret(Kind.TOKEN, value[1]):
        return [Found(*value.span(1), value[1])]
    return []


def _on_lines_below(kind: Kind, text: str, below: re.Match[str], before: str) -> Iterator[Found]:
    """A YAML block or list, or a value on a line of its own."""
    start = below.end()
    key = _YAML_KEY.search(before)
    is_yaml = key and len(below["indent"]) > len(key[1])
    while line := (_BLOCK_LINE if below["block"] else _LONE_VALUE).match(text, start):
        group = line.lastindex or 0
        if _is_secret(kind if is_yaml else Kind.TOKEN, line[group]):
            yield Found(*line.span(group), line[group])
        following = _NEXT_LINE.match(text, line.end())
        if not is_yaml or not following or following[1] != below["indent"]:
            return
        start = following.end()


def _said_elsewhere(kind: Kind, said: re.Match[str]) -> list[Found]:
    """We cannot tell another language's plain words from passwords, so the value must look the part."""
    value = said[1].rstrip(".:;?*)")
    is_code = kind in (Kind.PASSWORD, Kind.PIN) and value.isdigit() and len(value) >= 4
    return [Found(said.start(1), said.start(1) + len(value), value)] if is_code or _is_secret(Kind.TOKEN, value) else []


def _quoted(text: str, opening: re.Match[str]) -> Iterator[Found]:
    """The string that opens here; if it opens a list, each string of the list."""
    is_list = opening[0].startswith("[")
    following: re.Match[str] | None = opening
    while following:
        quote, start = following[1], following.end()
        # A quote behind n backslashes is closed by one behind n again, or n and any number of escaped backslashes.
        body = re.compile(rf"[^\n]*?(?<!\\)(?:\\{{{2 * len(quote)}}})*+(?={re.escape(quote)})|[^\s\\]*")
        value = body.match(text, start)
        assert value
        if not re.match(r"[,:]\s|[,:]$|[\s)}\]]", value[0]):  # Or else that quote closed a string around the name.
            yield Found(start, value.end(), _unescape(value[0], len(quote).bit_length()))
        following = _NEXT_ITEM.match(text, value.end() + len(quote)) if is_list else None


def _unescape(value: str, times: int) -> str:
    with suppress(ValueError):
        for _ in range(times if "\\" in value else 0):
            value = json.loads('"' + re.sub(r'\\.|"', lambda sign: _AS_JSON.get(sign[0], sign[0]), value) + '"')
    return value


def _unquoted(kind: Kind, text: str, joint: re.Match[str], before: str, name: str) -> list[Found]:
    start = joint.end()
    if scheme := _SCHEME.match(text, start):
        start = scheme.end()
    bare = _BARE.match(text, start, start + JUDGED_CHARACTERS)
    if not bare or _CALL.match(text, start, start + JUDGED_CHARACTERS):
        return []
    closers = ".:?*)}]" if joint["said"] else ".:)}]"
    value = bare[0].rstrip(closers)
    if joint["assigned"] and (kind is not Kind.PASSWORD or "." in before[-8:]) and re.fullmatch(r"[a-z_]+\d", value):
        return []  # A variable with a number.
    if is_identifier(value) and not scheme and not _is_literal(value, kind, joint, before, name, start + len(value)):
        return []
    if joint["said"] and not (kind is Kind.PASSWORD and len(value) >= 4) and kind is not Kind.PIN:
        kind = Kind.TOKEN
    if not _is_secret(Kind.KEY if scheme and kind is Kind.AUTHORIZATION else kind, value):
        return []
    if bare.end() == start + JUDGED_CHARACTERS:
        value = (_BARE.match(text, start) or bare)[0].rstrip(closers)
    is_query = joint["equals"] and "%" in value and _IN_QUERY.search(before)
    return [Found(start, start + len(value), unquote(value) if is_query else value)]


def _is_literal(word: str, kind: Kind, joint: re.Match[str], before: str, name: str, end: int) -> bool:
    """Whether a plain word after the name is the secret itself, and not code or the rest of a sentence."""
    text = joint.string
    if joint["tag"] or joint["spaced"]:
        return not word.isupper() and word not in ("flag", "option", "argument", "and", "or", "is", "to")
    if joint["equals"] and text.startswith((",", ")"), end):  # An argument of a call.
        return "." not in word and not _VARIABLE.fullmatch(word)
    if joint["equals"] and name.isupper():
        return True
    if joint["assigned"] or word.lower() == name.lower() or "." in word or ("_" in word and NAME_ENDING.search(word)):
        return False
    if joint["equals"]:
        return True
    if _COMPLAINT.search(before) or not _LINE_END.match(text, end):
        return False
    if joint["said"]:
        return " to" not in joint[0] and not word.endswith(("ed", "ing", "ly", "ive", "ble", "ent", "ory"))
    return not text.startswith((",\n", ";"), end) and (kind is Kind.PASSWORD or len(word) >= 8)


def _within(kind: Kind, text: str, value: Found) -> list[Found]:
    """The secret parts of a whole value. A scheme and the names of cookies help to debug, so they stay."""
    if kind is Kind.COOKIE and "=" in value.secret.rstrip("="):
        cookies = _COOKIE.finditer(text[value.start : value.end])
        return [
            Found(value.start + cookie.start(1), value.start + cookie.end(1), cookie[1].strip('\\"'))
            for cookie in cookies
            if not is_stand_in(cookie[1])
        ]
    if scheme := _SCHEME.match(text, value.start, value.end):
        value = Found(scheme.end(), value.end, value.secret[len(scheme[0]) :])
        kind = Kind.KEY if kind is Kind.AUTHORIZATION else kind
    return [value] if _is_secret(kind, value.secret) else []


def _is_secret(kind: Kind, value: str) -> bool:
    if is_stand_in(value) or is_location(value):
        return False
    match kind:
        case Kind.PASSWORD | Kind.KEY:
            return len(value) >= 3 and not is_message(value)
        case Kind.PIN:
            return value.isdigit() and len(value) >= 3
        case Kind.AUTHORIZATION:  # Also an insurer's or a bank's short reference.
            return len(value) >= 16 and is_generated(value)
        case _:
            return is_generated(value)
