"""Keys that nothing gives away but their random look."""

import re
from base64 import b64decode
from collections import Counter

SHORTEST, LONGEST = 32, 64

# A word that goes to capitals four times. Counting its characters would multiply the states of RE2's automaton.
HINT = (
    r"""(?:^|[\s"'`(=:*]|\\[nt]|\\u[0-9a-f]{4}|[\xc0-\xff][\x80-\xbf]+)"""
    r"[A-Z]*(?:[a-z0-9]+[A-Z]+){4,}[a-z0-9]*(?:[^\w+/-]|$)"
)

_WORD = re.compile(
    rf"(?:\\[nt]|\\u[0-9a-f]{{4}}|^|[^!-~]|[\"'`(=:*])([A-Za-z0-9]{{{SHORTEST},{LONGEST}}})(?![\w+/=@-]|\.\w)", re.ASCII
)
_RUNS = re.compile(r"[a-z]+|[A-Z]+|\d+")
_PUBLIC = re.compile(
    r"""0x[0-9a-fA-F]+                                               # An Ethereum address.
    | 1(?:\w{32}|\w{43})                                             # A file in Google Drive.
    | (?=[^0OIl]*$)(?:\w{33,34}|\w{43,44}|Qm\w{44})                  # Base58: wallets and IPFS.
    """,
    re.VERBOSE,
)
_LINE_OF_BASE64 = re.compile(r"[A-Za-z0-9+/]{60}(?:[\r\n]|\\+[nr])+ *[A-Za-z0-9+/]{4}")
_NAMED_AS_ID = re.compile(
    r"(?:(?:\b|_)ids?|Ids?|IDs?|(?i:token|cursor|next|after|page|hash|sha\d*|digest|checksum|etag|nonce|signature"
    r"|address|name|user|session|thread|trace|run|order|ref|reference|code|version|_key))(?: is)?\W{1,8}$"
)


def random_word_at(text: str, position: int) -> re.Match[str] | None:
    """Its one group is the word."""
    word = _WORD.match(text, position)
    if not word or not is_random(word[1]):
        return None
    return None if _LINE_OF_BASE64.search(text, max(0, word.start(1) - 80), word.end() + 20) else word


def is_named_as_id(text: str, position: int) -> bool:
    """Page tokens count as ids. Any other token has been taken for a secret by its name."""
    return bool(_NAMED_AS_ID.search(text, max(0, position - 24), position))


def is_random(word: str) -> bool:
    if not (SHORTEST <= len(word) <= LONGEST and word.isascii() and word.isalnum()) or _PUBLIC.fullmatch(word):
        return False
    capitals = Counter(map(str.isupper, filter(str.isalpha, word)))
    # By chance, the kind of character changes at six places in ten. In camelCase it does at about three.
    is_mixed = min(capitals[True], capitals[False]) >= len(word) / 6 and len(_RUNS.findall(word)) >= 0.42 * len(word)
    return is_mixed and not word.isalpha() and not b64decode(word[:SHORTEST]).isascii()
