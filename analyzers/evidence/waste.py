"""What a set of calls cost."""

from collections.abc import Collection, Iterable
from typing import TypeVar

from analyzers.diagnosis import Waste
from analyzers.evidence import Evidence
from analyzers.evidence.turns import asking_turns
from analyzers.run import Step

N = TypeVar("N", int, float)


def waste_of(evidence: Evidence, indexes: Collection[int]) -> Waste:
    """The calls, and the turns that asked for nothing else."""
    asking, wasted = asking_turns(evidence), set(indexes)
    needed = {id(turn) for index, turn in enumerate(asking) if index not in wasted}
    turns = {id(turn): turn for index in indexes if (turn := asking[index]) and id(turn) not in needed}.values()
    return Waste(
        calls=len(indexes),
        seconds=wall_seconds([*turns, *(evidence.calls[index] for index in indexes)]),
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
