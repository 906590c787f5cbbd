"""Where a value came from: the prompt, the user, earlier turns, passages, or a result."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from itertools import islice

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import action_of, fields
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.replies import replies
from analyzers.evidence.text.dates import days_in
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.texts import Texts
from analyzers.run import ModelTurn, Retrieval, Run, Step, ToolCall, UserMessage

GIVEN = -1  # The position of what the agent had before the run began.
NO_PROMPT = "the prompt was not recorded"
_MOST_ECHOES = 20  # Results to pass over in search of one that is no echo.
_PICTURE = any_of(r"""type["']?[:=] ?["'](?:input_)?image|data:image/|^\W?(?:image|screenshot)\W?$|\[truncated\]\W*$""")


class Sources:
    """What the agent could know, and what it put into its tools, each by position in the run's steps."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.calls = dict(zip(evidence.positions, evidence.calls, strict=True))
        self.failed = {evidence.positions[index] for index in failures(evidence)}
        self.texts = Texts(_pieces(evidence))
        self._origins: dict[tuple[str, str], list[int]] = {}

    @cached_property
    def inputs(self) -> Texts:
        """The arguments of the calls that worked."""
        return Texts((at, arguments_text(call)) for at, call in self.calls.items() if at not in self.failed)

    @cached_property
    def days(self) -> dict[date, int]:
        """Each day that a source names, and the first position that does."""
        first: dict[date, int] = {}
        for position, text in self.texts.pieces:
            named = set(days_in(text))
            if named and position in self.calls:
                named.difference_update(days_in(arguments_text(self.calls[position]).lower()))
            for day in named:
                first.setdefault(day, position)
        return first

    def find(self, needle: str, before: int, joiners: str = "") -> int | None:
        """The position of a source that holds the needle without the agent having put it there.

        A failed call's result is returned only for want of a better one.
        """
        key = needle, joiners
        if key not in self._origins:
            self._origins[key] = self._trace(needle, joiners)
        for position in self._origins[key]:
            if self.is_before(position, before):
                return position
        return None

    def is_before(self, source: int, step: int) -> bool:
        """A model turn knows its own input, but a call does not know its own result."""
        return source < step or (source == step and source not in self.calls)

    def _trace(self, needle: str, joiners: str) -> list[int]:
        """The first sound source, then the failed calls that held the needle before it."""
        in_failures: list[int] = []
        for position in islice(self.texts.positions(needle, joiners), _MOST_ECHOES):
            if position in self.calls and self._is_echo(needle, position):
                continue
            if position not in self.failed:
                return [position, *reversed(in_failures)]
            in_failures.append(position)
        return in_failures[::-1]

    def _is_echo(self, needle: str, position: int) -> bool:
        put = self.inputs.first(needle) if needle in self.inputs.text else None
        if put is not None and put < position and action_of(self._evidence, self.calls[put]) != "read":
            return True
        if put is None and position not in self.failed:
            return False
        return put == position or Texts([(position, arguments_text(self.calls[position]))]).first(needle) is not None


class Blindness(Struct, frozen=True):
    """From this position on, the agent knew things that the trace does not show."""

    position: int
    reason: str


@once
def sources(evidence: Evidence) -> Sources:
    return Sources(evidence)


@once
def blindness(evidence: Evidence) -> Blindness | None:
    run = evidence.run
    if run.gaps:
        return Blindness(GIVEN, "part of the trace was lost")
    lost = _lost_result(run)
    asked = any(isinstance(step, UserMessage) and step.text for step in (*run.steps, *run.earlier))
    if run.instructions is None and (not asked or lacks_inputs(evidence)):
        return Blindness(GIVEN, lost.reason if lost else NO_PROMPT)
    return lost


def _lost_result(run: Run) -> Blindness | None:
    for position, step in (*((GIVEN, step) for step in run.earlier), *enumerate(run.steps)):
        if type(step) is ToolCall and step.result is None and step.error is None:
            return Blindness(position, f"the result of {step.name} was not recorded")
        if type(step) is ToolCall and step.result and _is_partial(step.result):
            return Blindness(position, f"the result of {step.name} is a picture, or was cut short")
        if type(step) is Retrieval and (step.passages is None or not all(p.text for p in step.passages)):
            return Blindness(position, "the retrieved passages were not recorded")
    return None


def lacks_inputs(evidence: Evidence) -> bool:
    """Whether model turns were traced without their input. A transcript has no times, and is itself the input."""
    turns = evidence.turns
    return bool(evidence.run.spans and turns) and all(turn.input is None and turn.start is not None for turn in turns)


def blind_at(evidence: Evidence, position: int) -> str | None:
    """Why a value's source cannot be told at this position, if it cannot."""
    blind = blindness(evidence)
    return blind.reason if blind and blind.position < position else None


@once
def passages(evidence: Evidence) -> str:
    """The text of all that was retrieved."""
    return "\n".join(map(_told, evidence.retrievals)).strip()


def arguments_text(call: ToolCall) -> str:
    return "\n".join(value for _, value in fields(call.arguments))


def _is_partial(result: str) -> bool:
    ends = (result if len(result) < 300 else f"{result[:200]} {result[-100:]}").lower()
    return ("image" in ends or "screenshot" in ends or "truncated" in ends) and bool(_PICTURE.search(ends))


def _pieces(evidence: Evidence) -> Iterator[tuple[int, str]]:
    run = evidence.run
    yield GIVEN, evidence.prompt
    yield GIVEN, f"{run.session_id} {run.request_id}"
    for tool in run.tools or ():
        yield GIVEN, f"{tool.name} {tool.description} {tool.parameters or ''}"
    for step in run.earlier:
        yield GIVEN, step.text or "" if isinstance(step, ModelTurn) else _told(step)
    # An application may put history, passages or a profile straight into the model's input.
    replying = {reply.position for reply in replies(evidence)}
    seen: set[str] = {run.instructions or ""}
    begun: set[str] = set()
    for position, step in enumerate(run.steps):
        if isinstance(step, UserMessage):
            seen.add(step.text)
        if not isinstance(step, ModelTurn):
            yield position, _told(step)
        elif position in replying or step.sub_agent not in begun:
            roles = ("system",) if step.sub_agent else ("system", "user")
            for message in step.input or ():
                if (message.role in roles or not begun) and message.text not in seen:
                    seen.add(message.text)
                    yield position, message.text
            begun.add(step.sub_agent)


def _told(step: Step) -> str:
    if isinstance(step, UserMessage):
        return "" if step.sub_agent else step.text
    if isinstance(step, Retrieval):
        return "\n".join(passage.text for passage in step.passages or ())
    return f"{step.result or ''}\n{step.error or ''}" if isinstance(step, ToolCall) else ""
