"""Gathers calls without progress into loops."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, groupby

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.failures import failures
from analyzers.evidence.progress import arguments_of, progress
from analyzers.evidence.repeats import MUCH_LATER, Manner, Repeat
from analyzers.run import Ending

_NUMBERS = dict(enumerate(("three", "four", "five", "six", "seven", "eight", "nine", "ten"), start=3))
_RETRIES = ("failed", "empty", "reworded")
_BREAK = 3  # More useful calls than this between two stretches of circling make them two loops.


class Series(Struct, frozen=True):
    first: int  # The call whose outcome the loop then kept getting.
    repeats: dict[int, Repeat]  # The wasted calls, in order.
    manner: Manner  # How most of them repeated.
    main: list[int]  # The calls of the most repeated outcome, its origin first.


@once
def worst_series(evidence: Evidence) -> Series | None:
    if len(evidence.calls) <= evidence.settings.loop_calls:
        return None
    repeats = progress(evidence).repeats
    if len(repeats) < evidence.settings.loop_calls:
        return None
    looping = {
        index
        for group in chain(_candidates(evidence), _thickets(evidence))
        if _is_loop(evidence, group)
        for index in group
    }
    if not looping:
        return None
    worst = max(_stretches(evidence, sorted(looping)), key=len)
    return _series(evidence, worst)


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


def _thickets(evidence: Evidence) -> Iterator[list[int]]:
    """Stretches in which many different things are each repeated a little, with scraps of progress between."""
    repeats, failed = progress(evidence).repeats, failures(evidence)
    circling = [
        index
        for index, repeat in repeats.items()
        if repeat.sure and repeat.manner != "redone" and not (repeat.manner in _RETRIES and not repeat.gap)
        if not (index in failed and failed[index].transient)
    ]
    for stretch in _stretches(evidence, circling) if circling else ():
        if len(stretch) >= 2 * evidence.settings.loop_calls:
            yield stretch


def _is_loop(evidence: Evidence, group: list[int]) -> bool:
    needed, repeats = evidence.settings.loop_calls, progress(evidence).repeats
    if len(group) < needed:
        return False
    if repeats[group[0]].manner == "write" and _was_asked_for(evidence, len(group) + 1):
        return False
    running = evidence.run.ending is Ending.RUNNING
    if sum(_weight(repeats[index], running) for index in group) < needed:
        return False
    # Parallel calls are one decision of the model's.
    turns = {("call", index) if (turn := evidence.calls[index].turn) is None else ("turn", turn) for index in group}
    retries = all(repeats[index].manner in _RETRIES for index in group)
    return len(turns) >= (needed if retries else 2)


def _was_asked_for(evidence: Evidence, copies: int) -> bool:
    """Whether the user wanted just so many of something."""
    number = f"{copies}|{_NUMBERS.get(copies, copies)}"
    return bool(re.search(rf"\s(?:{number}) (?:times|copies|identical|more|new)\b", evidence.run.question))


def _weight(repeat: Repeat, running: bool) -> float:
    if not repeat.sure:
        return 0 if running else 0.5
    # Until the run ends, the same answer again may be a poll whose wording we do not know.
    return 0.5 if running and repeat.manner in ("read", "empty", "redone") else 1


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
    manner = _main_manner(Counter(repeat.manner for repeat in repeats.values()))
    main = [index for index, repeat in repeats.items() if repeat.manner == manner]
    origin = Counter(repeats[index].origin for index in main).most_common(1)[0][0]
    return Series(
        _first_like_it(evidence, first),
        repeats,
        manner,
        [origin, *(index for index in indexes if repeats[index].origin == origin)],
    )


def _main_manner(manners: Counter[Manner]) -> Manner:
    """In a cycle, the step that fails or finds nothing drives the others."""
    commonest = manners.most_common(1)[0][0]
    if commonest == "unchanged" or 2 * (manners["failed"] + manners["empty"]) < max(1, manners.total() - 1):
        return commonest
    return "failed" if manners["failed"] >= manners["empty"] - 1 and manners["failed"] else "empty"


def _first_like_it(evidence: Evidence, first: int) -> int:
    """Go back over calls of the same tool whose failures began with the same line and differed only further down."""
    failed, calls = failures(evidence), evidence.calls
    if first not in failed:
        return first
    opening = failed[first].text.partition("\n")[:2]
    while (
        first - 1 in failed
        and calls[first - 1].name == calls[first].name
        and failed[first - 1].text.partition("\n")[:2] == opening
        and opening[1]
    ):
        first -= 1
    return first
