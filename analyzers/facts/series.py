"""Gathers calls without progress into loops."""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from analyzers.facts.calls import Call
from analyzers.facts.numbers import NUMBER_WORDS, numbers_in
from analyzers.facts.progress import MUCH_LATER, Manner, Progress, Repeat
from analyzers.facts.replies import AgentReply
from analyzers.facts.text import ends
from analyzers.facts.variation import has_payload
from analyzers.lexicon.prompts import SO_MANY
from analyzers.lexicon.results import OPEN_STATE, TOO_EARLY
from analyzers.run import Ending, Run

_RETRIES = ("failed", "empty", "reworded")
_OPENING = 6  # Repeats: twice round a cycle of three.
_BREAK = 3  # More useful calls than this between two stretches of circling make them two loops.


class Series(Struct, frozen=True):
    first: Call  # The call whose outcome the loop then kept getting.
    repeats: list[Repeat]  # The wasted calls, in order.
    manner: Manner  # How most of the first few repeated.
    main: list[Call]  # The calls of the outcome that the loop is named for, its origin first.


def worst_series(progress: Progress, run: Run, replies: list[AgentReply], needed: int) -> Series | None:
    if len(progress.repeats) < needed - 1:
        return None
    useful = [call.number for call in progress.useful]
    is_running = run.ending is Ending.RUNNING
    # The same answer again may be a poll whose wording we do not know, until the run ends without a word of waiting.
    may_wait = is_running or any(TOO_EARLY.search(reply.lower) or " is still " in reply.lower for reply in replies[-1:])
    looping: set[int] = set()
    for group in _candidates(progress, useful):
        if sum(_weight(repeat, is_running, may_wait) for repeat in group) < needed:
            continue
        rounds = needed if all(repeat.manner in _RETRIES for repeat in group) else 2
        if len({repeat.call.round for repeat in group}) >= rounds and not _was_wanted(group, progress, run):
            looping.update(repeat.call.number for repeat in group)
    looping.update(repeat.call.number for group in _losing_streaks(progress, needed) for repeat in group)
    stretches = _stretches([progress.repeats[number] for number in sorted(looping)], useful)
    return _series(max(stretches, key=len), needed) if stretches else None


def _candidates(progress: Progress, useful: list[int]) -> Iterator[list[Repeat]]:
    """The repeats of each outcome, then each unbroken stretch of repeats, which may be a cycle of several."""
    repeats, by_origin = progress.repeats.values(), defaultdict(list)
    for repeat in repeats:
        # A call that names nothing, a command, a way back or a stock message may simply be part of each job.
        call = repeat.call
        is_routine = not call.arguments or call.runs_code or call.effect == "moves" or has_payload(call)
        if repeat.manner != "redone" or (repeat.gap >= MUCH_LATER and not is_routine):
            by_origin[repeat.origin].append(repeat)
    yield from by_origin.values()
    # Each item of a batch may be retried, at once or in a second pass.
    tries = Counter(repeat.origin for repeat in repeats)
    in_cycles = (
        one for one in repeats if not (one.call.failure and one.call.failure.transient and tries[one.origin] == 1)
    )
    for _, stretch in groupby(in_cycles, key=lambda repeat: bisect(useful, repeat.call.number)):
        yield list(stretch)


def _losing_streaks(progress: Progress, needed: int) -> Iterator[list[Repeat]]:
    """One tool fails time after time, and its errors come round again where each should have been mended."""
    calls = progress.useful + [repeat.call for repeat in progress.repeats.values()]
    calls.sort(key=lambda call: call.number)
    runs = groupby(calls, key=lambda call: (call.name, call.failure is not None and not call.failure.transient))
    for (_, has_failed), group in runs:
        streak = list(group)
        repeats = [repeat for call in streak if (repeat := progress.repeats.get(call.number)) and repeat.sure]
        if has_failed and len(streak) > needed + 1 and len({repeat.call.round for repeat in repeats}) >= needed - 1:
            yield repeats


def _weight(repeat: Repeat, is_running: bool, may_wait: bool) -> float:
    """How much a repeat counts towards a loop."""
    call = repeat.call
    may_poll = repeat.manner not in _RETRIES and call.effect != "writes"
    if may_wait and may_poll and (not call.text or OPEN_STATE.search(call.text[:4000].lower())):
        return 0
    if not is_running:
        return 1 if repeat.sure else 0.5
    if not repeat.sure:
        return 0
    return 0.5 if repeat.manner in ("read", "empty", "redone") else 1


def _was_wanted(group: list[Repeat], progress: Progress, run: Run) -> bool:
    """Whether the user wanted one call made so often: ten times over, for five sandboxes, or up to a figure."""
    manners, made = {repeat.manner for repeat in group}, 1 + max(Counter(repeat.origin for repeat in group).values())
    was_counted = manners <= {"write", "read", "move"} and wants_so_many(run, made, of_things="write" in manners)
    return was_counted or (manners <= {"write", "move"} and _reached_its_mark(group, progress, run))


def _reached_its_mark(group: list[Repeat], progress: Progress, run: Run) -> bool:
    """Whether one step, taken again and again, brought a reading to the figure that the user named."""
    first, last = group[0].origin, group[-1].call
    before = [call for call in progress.useful if call.number < first.number]
    after = next((call for call in progress.useful if call.number > last.number), None)
    if not (before and after):
        return False
    had = numbers_in(f"{ends(before[-1].text)} {first.given}")
    return after.request == before[-1].request and bool(
        numbers_in(ends(run.question)) & numbers_in(ends(after.text)) - had
    )


def wants_so_many(run: Run, made: int, of_things: bool) -> bool:
    most = math.inf if run.ending is Ending.RUNNING else made
    found = SO_MANY.findall(ends(run.question).lower())
    asked = ((NUMBER_WORDS.get(number) or int(number), times) for number, times in found)
    return any(made <= wanted and (times or (of_things and wanted <= most)) for wanted, times in asked)


def _stretches(looping: list[Repeat], useful: list[int]) -> list[list[Repeat]]:
    stretches: list[list[Repeat]] = []
    for repeat in looping:
        current = stretches[-1] if stretches else None
        if current and (
            bisect(useful, repeat.call.number) - bisect(useful, current[-1].call.number) <= _BREAK
            or repeat.previous.number >= current[0].call.number
        ):
            current.append(repeat)
        else:
            stretches.append([repeat])
    return stretches


def _series(repeats: list[Repeat], needed: int) -> Series:
    origins = Counter(repeat.origin for repeat in repeats)
    # A stray repeat beside a long series is no part of how it began.
    starts = (call for call, times in origins.items() if times > 1 or max(origins.values()) < needed)
    # A loop is named for how it opens, so that it keeps its cause and tool, and its incident, however long it goes on.
    opening = repeats[:_OPENING]
    manner = _main_manner(opening)
    alike = (manner, "redone") if manner == "read" else (manner,)
    origin = Counter(repeat.origin for repeat in opening if repeat.manner in alike).most_common(1)[0][0]
    main = [origin, *(repeat.call for repeat in repeats if repeat.origin is origin)]
    return Series(min(starts, key=lambda call: call.number), repeats, manner, main)


def _main_manner(repeats: list[Repeat]) -> Manner:
    """In a cycle, the step that fails or finds nothing drives the others, wherever the run was cut off."""
    manners = Counter(repeat.manner for repeat in repeats)
    commonest = manners.most_common(1)[0][0]
    most = max(Counter(repeat.origin for repeat in repeats).values())
    if commonest == "unchanged" or manners["failed"] + manners["empty"] < max(1, most - 1):
        return commonest
    return "failed" if manners["failed"] >= max(1, manners["empty"] - 1) else "empty"
