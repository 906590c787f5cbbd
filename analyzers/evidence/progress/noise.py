"""What differs between two results without being news: times, process ids, scores, echoes and fresh ids."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from analyzers.evidence.calls.arguments import Arguments
from analyzers.evidence.progress.signals import is_brief, is_receipt

_NOISY = 8000  # Characters. Longer results are not combed for noise on the off chance.
_PROBED = 200  # Characters. Echoes and noise can make up the whole of a shorter text.
_PROBES = 5
_PROBE_LENGTH = 32  # At most: long enough not to match by chance.
_ECHOES = 8  # The longest argument values that are looked for in a result.

_TIMES = re.compile(
    r"\d(?<![\d.]\d)(?:\d{3}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*|\d?:\d\d:\d\d[\d.]*|[\d.]{0,12} ?(?:ms|s|secs?|seconds)\b"
    r"|x[0-9a-f]{6,16}|(?<=1)\d{9}(?:\d{3}|\.\d+)?\b)"
)
_LABELLED = re.compile(
    r"(?:pid|process|request.?id|trace.?id|correlation.?id|req(?=_)|ref(?<![a-z_]ref)|attempt|retry.?after|elapsed\w{0,8}|took\w{0,3}"
    r"|duration\w{0,8}|timestamp|etag|\", line|/tmp)[\W_]{1,4}[\w.-]{0,40}\d[\w.-]*"
)
_SCORE = re.compile(r"(?:core|imilarity|istance|elevance)\W{1,4}[\d.]+")
_SOURCE_LINE = re.compile(r"(\.[a-z]{1,4}):\d+")
_ID_FIELD = re.compile(r"""(?:id|Id|ID|number|key|ts|ref|reference|ticket)["']:\s?["']?([\w.-]+)""")
_OWN_ID = re.compile(r"\b(?:id|ID)\W{1,8}\w[\w/-]*")
_NUMBERED = re.compile(r"\b[^\W\d]*+\d[\w-]*+(?! [a-z]+s\b)")  # But not a count of things.
_RANDOM_VALUE = re.compile(r"\W*(?:(?!id\W|\w+_id\W)\w+\W+)?[0-9a-fA-F-]{32,36}\W*")
_RANDOM_ID = re.compile(r"\b(?=\w{8})(?:\w{8}(?:-\w{4}){3}-\w{12}|(?![^\W\d]++\b|\d++\b)\w+)")
_FEWEST_LETTERS = 6  # With less left over, the figure was the answer and not noise.
_COUNTS_WORK = re.compile(
    r"remaining|\bleft\b|more|\d of \d|\d/\d+\b(?!/)|%|\bcount|page|offset|batch|position|cursor|\bnow\b|total"
)


def without_noise(text: str) -> str:
    return _SOURCE_LINE.sub(r"\1", _LABELLED.sub("#", _TIMES.sub("#", text).lower()))


def without_random_ids(text: str) -> str:
    return _RANDOM_ID.sub("#", text) if len(text) <= _NOISY else text


def are_same(before: str, after: str) -> bool:
    # Noise changes a text's length by a few characters at most.
    if before == after or abs(len(before) - len(after)) > 20 + len(after) // 50:
        return before == after
    for old, new in zip_longest(before.split("\n"), after.split("\n"), fillvalue=""):
        if old != new and without_noise(old) != without_noise(new):
            return False
    return sum(map(str.isalpha, without_noise(after[:_PROBED]))) >= _FEWEST_LETTERS


def have_one_gist(before: str, asked_before: Arguments, after: str, asked: Arguments) -> bool:
    """Whether two results are the same but for noise and for echoes of what differed between the calls.

    What both calls held is no echo: an error that moves on to the next bad field of one request is another error.
    """
    if abs(len(before) - len(after)) > _PROBED or (len(after) > _PROBED and not is_mostly_in(after, before)):
        return False
    echoes = _parts(asked_before) ^ _parts(asked)
    return gist(before, echoes, asked.is_search) == gist(after, echoes, asked.is_search)


def is_mostly_in(text: str, other: str) -> bool:
    """Whether at least half of a few samples of one text occur in another."""
    step = len(text) // _PROBES
    length, misses = min(max(step // 2, 6), _PROBE_LENGTH), 0
    for start in range(step // 2, len(text), step or 1):
        misses += text[start : start + length] not in other
        if 2 * misses > _PROBES:
            return False
    return True


def gist(text: str, echoes: Iterable[str], is_search: bool) -> str:
    """A result without its noise, its relevance scores and its echoes of the arguments."""
    if len(text) > _NOISY:
        return text
    text = without_noise(_without(text, echoes))
    return _SCORE.sub("#", text) if is_search else text


def only_ids_differ(before: str, after: str, arguments: Arguments) -> bool:
    """Whether two results of one call are receipts for two copies of the same thing."""
    if not arguments or before == after or len(after) > _NOISY or arguments.is_search:
        return False
    if len(arguments) == 1 and not arguments.has_payload and _RANDOM_VALUE.fullmatch(after):
        return False  # With nothing to store and nothing else to say, the tool is there to make ids.
    if is_receipt(after) and _NUMBERED.sub("#", before) == _NUMBERED.sub("#", after):
        return not _COUNTS_WORK.search(_without(after, arguments.values()).lower())
    echoes_a_record = len(arguments) > 1 and all(value in after for value in arguments.values())
    if echoes_a_record and _OWN_ID.sub("#", before, 1) == _OWN_ID.sub("#", after, 1):
        return True  # In whatever notation, it is what was sent, under a new id.
    if not after.startswith("{") or are_same(before, after):
        return False
    ids = zip(_ID_FIELD.findall(before.partition("[{")[0]), _ID_FIELD.findall(after), strict=False)
    before, after = without_noise(before), without_noise(after)
    for old, new in [pair for pair in ids if pair[0] != pair[1]][:2]:
        before, after = (
            re.sub(rf"""(?:(?<=["'/:=])|(?<=: )){re.escape(value.lower())}(?=["',}}])""", "#", text)
            for value, text in ((old, before), (new, after))
        )
    return before == after


def _parts(arguments: Arguments) -> set[str]:
    """A command's result may echo just the path or name inside it."""
    inside = (part.strip(",;'\"()") for value in arguments.values() if is_brief(value) for part in value.split())
    return {*arguments.values(), *(part for part in inside if len(part) > 3)}


def _without(text: str, echoes: Iterable[str]) -> str:
    for echo in sorted((echo for echo in echoes if len(echo) > 1), key=lambda echo: (-len(echo), echo))[:_ECHOES]:
        text = text.replace(echo, "#")
    return text
