"""Cuts a run down to the steps that its lead finding needs, to be kept as a regression case."""

from collections.abc import Callable

from msgspec.structs import replace

from analyzers.engine import diagnose
from analyzers.history import History
from analyzers.run import ModelTurn, Run, Step, ToolCall
from analyzers.settings import Settings

Units = list[list[Step]]


def minimise(run: Run, settings: Settings = Settings(), history: History = History()) -> Run:  # noqa: B008
    """A run with the same first finding, from which no further step can go. A run without a finding stays whole."""
    findings = diagnose(run, settings, history).findings
    if not findings:
        return run
    lead = findings[0]

    def gives_it(candidate: Run) -> bool:
        # Dropping a value's source would make a finding of the same name about a value that was fine.
        return any(
            (found.check, found.cause, found.tool, found.severity) == (lead.check, lead.cause, lead.tool, lead.severity)
            and set(found.values) <= set(lead.values)
            for found in diagnose(candidate, settings, history).findings[:1]
        )

    def with_steps(units: Units) -> Run:
        return replace(run, steps=[step for unit in units for step in unit])

    without_inputs = [replace(step, input=None) if isinstance(step, ModelTurn) else step for step in run.steps]
    lighteners: list[dict[str, object]] = [{"earlier": []}, {"iterations": None}, {"steps": without_inputs}]
    for change in lighteners:
        if gives_it(lighter := replace(run, **change)):
            run = lighter
    units = _shrink(_turns_with_their_calls(run.steps), lambda kept: gives_it(with_steps(kept)))
    for place, (turn, *calls) in enumerate(units):
        if len(calls) > 1:
            units[place] = _fewest_calls(
                turn, calls, units[:place], units[place + 1 :], lambda kept: gives_it(with_steps(kept))
            )
    return with_steps(units)


def _turns_with_their_calls(steps: list[Step]) -> Units:
    """A call without the turn that asked for it would make a run that no agent could produce."""
    units: Units = []
    for step in steps:
        if isinstance(step, ToolCall) and units and isinstance(units[-1][0], ModelTurn):
            units[-1].append(step)
        else:
            units.append([step])
    return units


def _fewest_calls(
    turn: Step, calls: list[Step], before: Units, after: Units, holds: Callable[[Units], bool]
) -> list[Step]:
    kept = _shrink([[call] for call in calls], lambda kept: bool(kept) and holds([*before, [turn], *kept, *after]))
    return [turn, *(call for (call,) in kept)]


def _shrink(units: Units, holds: Callable[[Units], bool]) -> Units:
    """Delta debugging: drop ever smaller stretches, from the end, until no single unit can go."""
    size = len(units)
    while size:
        size, count = (size + 1) // 2, len(units)
        for start in reversed(range(0, len(units), size)):
            if holds(rest := units[:start] + units[start + size :]):
                units = rest
        if size == 1 and len(units) == count:
            break
    return units
