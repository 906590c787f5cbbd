"""What differs between two results without being news: times, process ids, scores, echoes and fresh ids."""

import re

from analyzers.evidence.arguments import Arguments
from analyzers.evidence.signals import is_brief, is_receipt

_NOISY = 8000  # Characters. Longer results are not combed for noise on the off chance.
_ECHOES = 8  # The longest argument values that are looked for in a result.

_TIMES = re.compile(
    r"\d(?<![\d.]\d)(?:\d{3}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*|\d?:\d\d:\d\d[\d.]*|[\d.]{0,12} ?(?:ms|s|secs?|seconds)\b"
    r"|x[0-9a-f]{6,16}|(?<=1)\d{9}(?:\d{3}|\.\d+)?\b)"
)
_LABELLED = re.compile(
    r"(?:pid|process|(?:request|trace|correlation).?id|req(?=_)|\bref|attempt|elapsed\w{0,8}|took\w{0,3}|duration\w{0,8}"
    r"|latency\w{0,3}|_ms|timestamp|score|similarity|distance|\", line|/tmp)[\W_]{1,4}[\w.-]{0,40}\d[\w.-]*",
    re.IGNORECASE,
)
_SOURCE_LINE = re.compile(r"(\.[a-z]{1,4}):\d+")
_IDS = re.compile(r"""(?<=id["']):\s?["'][^"']*|\b[^\W\d]*\d[\w-]*""", re.IGNORECASE)
_OPENS_WITH_AN_ID = re.compile(r"""\{\s*["']\w*(?:id|number|key|ts)["']""")
_COUNTS_WORK = re.compile(
    r"remaining|\bleft\b|more|\d of \d|\d/\d+\b(?!/)|%|\bcount|page|offset|batch|position|cursor|\bnow\b|total"
)


def without_noise(text: str) -> str:
    return _SOURCE_LINE.sub(r"\1", _LABELLED.sub("#", _TIMES.sub("#", text)))


def are_same(before: str, after: str) -> bool:
    # Noise changes a text's length by a few characters at most.
    return abs(len(before) - len(after)) <= 20 + len(after) // 50 and without_noise(before) == without_noise(after)


def gist(text: str, arguments: Arguments) -> str:
    """A result without its noise and its echoes of the arguments."""
    return without_noise(_without_echoes(text, arguments)) if len(text) <= _NOISY else text


def only_ids_differ(before: str, after: str, arguments: Arguments) -> bool:
    """Whether two results of one call are receipts for two copies of the same thing."""
    if not (arguments and before != after and is_brief(after) and _IDS.sub("#", before) == _IDS.sub("#", after)):
        return False
    if are_same(before, after) and not is_receipt(after):
        return False
    text = _without_echoes(after, arguments).lower()
    is_new_record = _OPENS_WITH_AN_ID.match(text) and are_same(before.partition(",")[2], after.partition(",")[2])
    return bool(is_new_record or (is_receipt(after) and not _COUNTS_WORK.search(text)))


def _without_echoes(text: str, arguments: Arguments) -> str:
    values = sorted({value for value in arguments.values() if len(value) > 1}, key=lambda value: (-len(value), value))
    for value in values[:_ECHOES]:
        text = text.replace(value, "#")
    return text
