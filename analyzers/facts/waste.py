"""What a set of calls cost."""

from collections.abc import Collection, Iterable
from typing import TypeVar

from analyzers.diagnosis import Waste
from analyzers.facts.calls import Call
from analyzers.run import ModelTurn, Step

N = TypeVar("N", int, float)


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
    spans = sorted(
        (step.start, step.end)
        for step in steps
        if step.start is not None and step.end is not None and step.start <= step.end
    )
    if not spans:
        return None
    seconds, reached = 0.0, spans[0][0]
    for start, end in spans:
        seconds += max(0, end - max(start, reached))
        reached = max(reached, end)
    return seconds
