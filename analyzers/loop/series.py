"""Gathers calls without progress into loops."""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.progress.repeats import MUCH_LATER, Manner, Repeat
from analyzers.evidence.progress.signals import may_yet_change
from analyzers.evidence.progress.tracker import progress
from analyzers.evidence.replies import replies, request
from analyzers.evidence.text.patterns import any_of
from analyzers.run import Ending

_NUMBERS = {word: n for n, word in enumerate(("three", "four", "five", "six", "seven", "eight", "nine", "ten"), 3)}
_SO_MANY = any_of(  # A number before "times" or a plural, but no id or length of time.
    rf"(?<![\w#$.:/-])(?<!the )(?<!my )(\d{{1,3}}|{'|'.join(_NUMBERS)}) (?!(?:second|minute|hour|day|week|month|year)s)"
    r"(?:(times|copies|identical)|(?:[\w-]+ ){0,2}(?:\w+[^\Wsiua]s|more|new))\b"
)
_STILL_WAITING = any_of(r"(?:\bnot|n't) (?:\w+ )?(?:yet|finished|completed?|started|ready|done)\b|\bis still\b")
_RETRIES = ("failed", "empty", "reworded")
_OPENING = 6  # Repeats: twice round a cycle of three.
_BREAK = 3  # More useful calls than this between two stretches of circling make them two loops.


class Series(Struct, frozen=True):
    first: int  # The call whose outcome the loop then kept getting.
    repeats: dict[int, Repeat]  # The wasted calls, in order.
    manner: Manner  # How most of the first few repeated.
    main: list[int]  # The calls of the outcome that the loop is named for, its origin first.


@once
def worst_series(evidence: Evidence) -> Series | None:
    calls, needed = evidence.calls, evidence.settings.loop_calls
    failed = failures(evidence)
    # A tool's first call can only be a repeat if it fails, which settles most runs without comparing anything.
    tools = {call.name for index, call in enumerate(calls) if index not in failed}
    if len(calls) - len(tools) < needed or len(progress(evidence).repeats) < needed:
        return None
    looping = {index for group in _candidates(evidence) if _is_loop(evidence, group) for index in group}
    return _series(evidence, max(_stretches(evidence, sorted(looping)), key=len)) if looping else None


def _candidates(evidence: Evidence) -> Iterator[list[int]]:
    """The repeats of each outcome, then each unbroken stretch of repeats, which may be a cycle of several."""
    found, failed = progress(evidence), failures(evidence)
    by_origin = defaultdict(list)
    for index, repeat in found.repeats.items():
        # A call that names nothing, a command or a stock message may simply be part of each job.
        asked = arguments_of(evidence)[index]
        if repeat.manner != "redone" or (
            repeat.gap >= MUCH_LATER and asked and not (asked.runs_code or asked.has_payload)
        ):
            by_origin[repeat.origin].append(index)
    yield from by_origin.values()
    # Each item of a batch may be retried, at once or in a second pass.
    tries = Counter(repeat.origin for repeat in found.repeats.values())
    in_cycles = (
        index
        for index, repeat in found.repeats.items()
        if not (index in failed and failed[index].transient and tries[repeat.origin] == 1)
    )
    for _, stretch in groupby(in_cycles, key=lambda index: bisect(found.useful, index)):
        yield list(stretch)


def _is_loop(evidence: Evidence, group: list[int]) -> bool:
    needed, repeats = evidence.settings.loop_calls, progress(evidence).repeats
    if len(group) < needed or sum(_weight(evidence, index) for index in group) < needed:
        return False
    # Parallel calls are one decision of the model's.
    turns = {("call", index) if (turn := evidence.calls[index].turn) is None else ("turn", turn) for index in group}
    retries = all(repeats[index].manner in _RETRIES for index in group)
    return len(turns) >= (needed if retries else 2) and not _was_asked_for(evidence, group)


def _was_asked_for(evidence: Evidence, group: list[int]) -> bool:
    """Whether the user wanted one call made so often: ten times over, or for five sandboxes."""
    repeats = [progress(evidence).repeats[index] for index in group]
    manners, made = {repeat.manner for repeat in repeats}, 1 + max(Counter(r.origin for r in repeats).values())
    most = math.inf if evidence.run.ending is Ending.RUNNING else made
    return manners <= {"write", "read"} and any(
        made <= wanted and (counts_repeats or ("write" in manners and wanted <= most))
        for wanted, counts_repeats in _numbers_asked_for(evidence)
    )


@once
def _numbers_asked_for(evidence: Evidence) -> set[tuple[int, str]]:
    found = _SO_MANY.findall(request(evidence))
    return {(_NUMBERS.get(number) or int(number), counts_repeats) for number, counts_repeats in found}


def _weight(evidence: Evidence, index: int) -> float:
    """How much a repeat counts towards a loop."""
    repeat = progress(evidence).repeats[index]
    running = evidence.run.ending is Ending.RUNNING
    # The same answer again may be a poll whose wording we do not know, until the run ends without a word of waiting.
    may_poll = repeat.manner not in _RETRIES and not arguments_of(evidence)[index].has_payload
    if may_poll and (running or _ends_waiting(evidence)) and may_yet_change(evidence.calls[index].result or ""):
        return 0
    if not running:
        return 1 if repeat.sure else 0.5
    if not repeat.sure:
        return 0
    return 0.5 if repeat.manner in ("read", "empty", "redone") else 1


@once
def _ends_waiting(evidence: Evidence) -> bool:
    return any(_STILL_WAITING.search(reply.lower) for reply in replies(evidence)[-1:])


def _stretches(evidence: Evidence, looping: list[int]) -> list[list[int]]:
    found = progress(evidence)
    stretches = [[looping[0]]]
    for index in looping[1:]:
        current = stretches[-1]
        between = bisect(found.useful, index) - bisect(found.useful, current[-1])
        if between <= _BREAK or found.repeats[index].previous >= current[0]:
            current.append(index)
        else:
            stretches.append([index])
    return stretches


def _series(evidence: Evidence, indexes: list[int]) -> Series:
    repeats = {index: progress(evidence).repeats[index] for index in indexes}
    origins = Counter(repeat.origin for repeat in repeats.values())
    most = max(origins.values())
    # A stray repeat beside a long series is no part of how it began.
    first = min(index for index, times in origins.items() if times > 1 or most < evidence.settings.loop_calls)
    # A loop is named for how it opens, so that it keeps its cause and tool, and its incident, however long it goes on.
    opening = list(repeats.values())[:_OPENING]
    manner = _main_manner(opening)
    alike = (manner, "redone") if manner == "read" else (manner,)
    origin = Counter(repeat.origin for repeat in opening if repeat.manner in alike).most_common(1)[0][0]
    main = [origin, *(index for index in indexes if repeats[index].origin == origin)]
    return Series(_first_like_it(evidence, first), repeats, manner, main)


def _main_manner(repeats: list[Repeat]) -> Manner:
    """In a cycle, the step that fails or finds nothing drives the others, wherever the run was cut off."""
    manners = Counter(repeat.manner for repeat in repeats)
    commonest = manners.most_common(1)[0][0]
    most = max(Counter(repeat.origin for repeat in repeats).values())
    fruitless = manners["failed"] + manners["empty"]
    if commonest == "unchanged" or fruitless < max(1, most - 1):
        return commonest
    return "failed" if manners["failed"] >= max(1, manners["empty"] - 1) else "empty"


def _first_like_it(evidence: Evidence, first: int) -> int:
    """Go back over calls of the same tool whose failures began with the same line and differed only further down."""
    failed, calls = failures(evidence), evidence.calls
    line, more, _ = failed[first].text.partition("\n") if first in failed else ("", "", "")
    while more and first - 1 in failed and calls[first - 1].name == calls[first].name:
        if not failed[first - 1].text.startswith(line + more):
            break
        first -= 1
    return first
