"""Where a run's wall time went, and what a set of calls cost."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import TypeVar

from msgspec import Struct

from analyzers.diagnosis import Waste
from analyzers.facts.calls import Call
from analyzers.run import Ending, ModelTurn, Phase, Retrieval, Run, Step, ToolCall, UserMessage

MODEL, PLANNING, BETWEEN = "model", "planning", "between steps"
N = TypeVar("N", int, float)


class Timing(Struct, frozen=True):
    seconds: float  # The agent's own time, without the waiting.
    waiting: float  # For a person.
    shares: dict[str, float]  # By tool or other part, the largest first.
    longest_step: float


def timing(run: Run, calls: list[Call]) -> Timing | None:
    timed = [(step.start, step.end, step) for step in run.steps if step.start is not None and step.end is not None]
    timed = [entry for entry in timed if entry[0] < entry[1] and not isinstance(entry[2], UserMessage)]
    if run.start is not None and run.end is not None and run.start < run.end:
        start, end = run.start, run.end
    elif timed:
        start, end = min(entry[0] for entry in timed), max(entry[1] for entry in timed)
    else:
        return None
    shares: dict[str, float] = defaultdict(float)
    by_step: dict[int, float] = defaultdict(float)
    waiting, awaited = 0.0, _after_a_person(run.steps)
    asking = {id(call.step) for call in calls if call.effect == "waits"}
    for since, until, step in _critical_path(timed, start, end):
        is_idle = not step and (until in awaited or (until == end and timed and run.ending is Ending.PAUSED))
        if is_idle or id(step) in asking:
            waiting += until - since
        else:
            shares[_part(step)] += until - since
            by_step[id(step)] += (until - since) if step else 0
    ordered = dict(sorted(shares.items(), key=lambda share: -share[1]))
    return Timing(end - start - waiting, waiting, ordered, max(by_step.values(), default=0))


def _critical_path(
    timed: list[tuple[float, float, Step]], start: float, end: float
) -> Iterator[tuple[float, float, Step | None]]:
    """Each stretch of the run with the step that held it up: of parallel steps, the one that ended last."""
    moments = sorted({start, end, *(moment for entry in timed for moment in entry[:2] if start < moment < end)})
    coming = sorted(timed, key=lambda entry: entry[0], reverse=True)
    active: list[tuple[int, float, int, Step]] = []
    for since, until in pairwise(moments):
        while coming and coming[-1][0] <= since:
            _, ends, step = coming.pop()
            heapq.heappush(active, (_depth(step), -ends, len(coming), step))
        while active and -active[0][1] <= since:
            heapq.heappop(active)
        yield since, until, active[0][3] if active else None


def _depth(step: Step) -> int:
    """Which of nested steps owns the time, lowest first: planning owns its model call, a delegate's steps their own."""
    if isinstance(step, Phase):
        return 0 if step.kind == "plan" else 3
    return 1 if step.sub_agent else 2


def _after_a_person(steps: list[Step]) -> set[float | None]:
    """When the agent took up work again after the user had spoken."""
    return {
        after.start
        for before, step, after in zip(steps, steps[1:], steps[2:], strict=False)
        if isinstance(step, UserMessage) and not step.sub_agent and not isinstance(before, UserMessage)
    }


def _part(step: Step | None) -> str:
    if isinstance(step, ToolCall | Retrieval):
        return step.name
    if isinstance(step, Phase) and step.kind == "plan":
        return PLANNING
    return MODEL if step else BETWEEN


def waste_of(wasted: Collection[Call], calls: list[Call]) -> Waste:
    """The calls, and the turns that asked for nothing else."""
    needed = {id(call.turn) for call in set(calls).difference(wasted)}
    turns = {id(call.turn): call.turn for call in wasted if call.turn and id(call.turn) not in needed}.values()
    return waste_of_turns(turns, wasted)


def waste_of_turns(turns: Collection[ModelTurn], wasted: Collection[Call]) -> Waste:
    return Waste(
        calls=len(wasted),
        seconds=wall_seconds([*turns, *(call.step for call in wasted)]),
        tokens=total(tokens for turn in turns for tokens in (turn.input_tokens, turn.output_tokens)),
        cost=total(turn.cost for turn in turns),
    )


def total(figures: Iterable[N | None]) -> N | None:
    known = [figure for figure in figures if figure is not None]
    return sum(known[1:], known[0]) if known else None


def wall_seconds(steps: Iterable[Step]) -> float | None:
    """How long at least one of the steps was under way."""
    spans = sorted((step.start or 0, step.end or 0) for step in steps if step.seconds is not None)
    if not spans:
        return None
    seconds, reached = 0.0, spans[0][0]
    for start, end in spans:
        seconds += max(0, end - max(start, reached))
        reached = max(reached, end)
    return seconds
