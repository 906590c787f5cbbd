"""What the agent had been told at each point of a run, and whether the trace holds all of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice, takewhile
from operator import attrgetter

from msgspec import Struct

from analyzers.facts.calls import Call
from analyzers.facts.once import once
from analyzers.facts.results import ToolResult
from analyzers.facts.text import VAST, stems, unescape
from analyzers.run import ModelTurn, Retrieval, Run, UserMessage
from analyzers.traces.payloads import ATTACHMENT

PROMPT = -(10**9)  # Its position: before every step.
AFTER_PROMPT = PROMPT + 1
HAS_GAPS = "part of the trace was lost or could not be read"
SECRET = "[secret:"  # How a stripped secret begins. The six digits of its hash are no source of a number.
_RECENT = 4000  # Characters. Most values come from the last few results, so those are searched first.
_PIECE = re.compile(rf"(?s).{{1,{VAST}}}\S{{0,1000}}")  # It does not end inside an escape.
_MOST_EXCERPTS = 2000
_MARGIN = 32  # Characters either side of a match.
_RESULT_OPENING = 40  # Characters by which a result is recognised in the model's input.


class Source(Struct):
    position: int
    text: str
    call: Call | None = None  # The call that returned it or, among the agent's own inputs, that was given it.

    @property
    def has_failed(self) -> bool:
        return bool(self.call and self.call.failure)


class Texts:
    """Texts in the order that they came, searched as one, in lower case."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        pieces: list[str] = []
        self._starts = [0]
        vast: set[str] = set()  # Each is kept once, and in pieces: escapes and case take many times a text's size.
        for text in (source.text for source in sources):
            if len(text) <= VAST:
                mine = [unescape(text).lower()]
            else:
                mine = [] if text in vast else [unescape(piece[0]).lower() for piece in _PIECE.finditer(text)]
                vast.add(text)
            pieces += *mine, "\0"
            self._starts.append(self._starts[-1] + sum(map(len, mine)) + 1)
        self.text = "".join(pieces[:-1])
        self._positions = [source.position for source in sources]

    def end(self, before: int) -> int:
        return self._starts[bisect_left(self._positions, before)]

    def before(self, position: int, since: int = PROMPT) -> str:
        return self.text[self.end(since) : self.end(position)]

    def is_vast(self, before: int) -> bool:
        return self.end(before) > VAST

    def around(self, pattern: str, before: int) -> str:
        """The text in which to look for something: all of it or, of a vast one, what surrounds a pattern's matches."""
        if not self.is_vast(before):
            return self.before(before)
        end = self.end(before)
        matches = islice(re.compile(pattern).finditer(self.text, 0, end), _MOST_EXCERPTS)
        return "\0".join(self.text[max(0, one.start() - _MARGIN) : min(end, one.end() + _MARGIN)] for one in matches)

    def stems_among(self, wanted: set[str], before: int) -> set[str]:
        # A stem's last letter may not be that of its word.
        texts = {self.around(re.escape(one[: max(3, len(one) - 1)]), before) for one in wanted}
        return wanted & stems(" ".join(texts))

    def find(self, needle: str, before: int, start: int = 0, as_prefix: bool = False) -> int:
        """Where a value stands whole, and not as part of a longer word or number, or -1."""
        text, end, size = self.text, self.end(before), len(needle)
        while size and (at := text.find(needle, start, end)) >= 0:
            left, right = text[at - 1 : at], "" if as_prefix else text[at + size : at + size + 1]
            is_part = _runs_on(left, needle[0]) or _runs_on(right, needle[-1])
            if not is_part and not (size < 6 and SECRET in text[max(0, at - 13) : at]):
                return at
            start = at + 1
        return -1

    def offsets(self, needle: str, before: int, start: int = 0, as_prefix: bool = False) -> Iterator[int]:
        while (at := self.find(needle, before, start, as_prefix)) >= 0:
            yield at
            start = at + 1

    def at(self, offset: int) -> Source:
        return self.sources[bisect_right(self._starts, offset) - 1]

    def first(self, needle: str, before: int, start: int = 0) -> Source | None:
        return self.at(offset) if (offset := self.find(needle, before, start)) >= 0 else None

    def latest(self, needle: str, before: int) -> Source | None:
        """A source of the value, and a recent one if there is any."""
        return self.first(needle, before, max(0, self.end(before) - _RECENT)) or self.first(needle, before)


def _runs_on(outside: str, edge: str) -> bool:
    return outside.isdigit() if edge.isdigit() else edge.isalpha() and outside.isalpha() and outside.isascii()


class Sources:
    def __init__(self, run: Run, calls: list[Call]) -> None:
        """`calls` are those of earlier turns too."""
        self._run, self._calls = run, calls

    @once
    def told(self) -> Texts:
        """The prompt, the user, earlier turns, passages and results. Not a sub-agent's words: they are a model's."""
        run = self._run
        found = [Source(PROMPT, run.instructions or "")]
        found += [Source(call.position, call.text or call.step.error or "", call) for call in self._calls]
        for first, steps in (-len(run.earlier) - 1, run.earlier), (0, run.steps):
            for position, step in enumerate(steps, first):
                if type(step) is Retrieval:
                    found.append(Source(position, "\n".join(passage.text for passage in step.passages or ())))
                elif (type(step) is UserMessage or (first and type(step) is ModelTurn)) and not step.sub_agent:
                    found.append(Source(position, step.text or ""))
        return Texts(sorted(found, key=attrgetter("position")))

    @once
    def put_in(self) -> Texts:
        """What the agent gave its tools."""
        return Texts([Source(call.position, "\n".join(call.arguments.values()), call) for call in self._calls])

    def in_context(self, needle: str, turn: ModelTurn | None) -> bool:
        """Whether a tool's description has it, or whatever else the application put before the model."""
        messages = (turn.input or ()) if turn else ()
        given = (message.text for message in messages if message.role in ("system", "user"))
        return needle in self._tools or any(needle in text.lower() for text in given)

    @once
    def _tools(self) -> str:
        return " ".join(f"{tool.description} {tool.parameters}" for tool in self._run.tools or ()).lower()

    def blindness(self, before: int) -> str:
        """Why the model may have known more than the trace shows. While it may, absence proves nothing."""
        position, reason = self._first_hole
        return reason if position < before else ""

    @once
    def lacks_prompt(self) -> bool:
        """A transcript without a prompt had none, but spans may simply not record it."""
        run = self._run
        has_inputs = any(type(step) is ModelTurn and step.input for step in run.steps)
        return run.instructions is None and run.spans > 0 and not has_inputs

    @once
    def _first_hole(self) -> tuple[int, str]:
        run = self._run
        if run.gaps:
            return PROMPT, HAS_GAPS
        if not any(type(step) is UserMessage for step in (*run.earlier, *run.steps)):
            return PROMPT, "the question was not recorded"
        unread = (at for at, step in enumerate(run.steps) if type(step) is Retrieval and step.passages is None)
        holes = [(position, "the retrieved passages were not recorded") for position in unread]
        for call in self._calls:
            if call.step.result is None and call.step.error is None:
                holes.append((call.position, "a tool's result was not recorded"))
            elif ATTACHMENT in call.text or '"type": "image"' in call.text:
                holes.append((call.position, "a tool returned an image or a file"))
        return min(holes, default=(len(run.steps), ""))


def shown(call: Call, run: Run) -> str | None:
    """The result as the next model turn had it, or None if the trace cannot say."""
    step, later = call.step, run.steps[call.position + 1 :]
    turn = next((one for one in later if isinstance(one, ModelTurn) and one.sub_agent == step.sub_agent), None)
    if turn is None or not turn.input or run.gaps:
        return None
    latest = takewhile(lambda message: message.role != "assistant", reversed(turn.input))
    results = [message for message in latest if message.role == "tool"]
    opening = (step.result or step.error or "")[:_RESULT_OPENING]
    matches = [message for message in results if step.call_id and message.call_id == step.call_id]
    matches = matches or [message for message in results if opening and opening in message.text[: 5 * _RESULT_OPENING]]
    if matches:
        return max((message.text for message in matches), key=len)
    return results[0].text if len(results) == 1 and not (step.call_id and results[0].call_id) else None


def missed_the_error(call: Call, run: Run) -> bool:
    """Whether the trace shows that the model was told something else than that the call failed."""
    text = shown(call, run)
    if text is None and (call.step.error is None or (text := call.step.result) is None):
        return False
    error = call.step.error or call.step.result or ""
    is_part = error[:_RESULT_OPENING] in text or (len(text) > 8 and text in error)
    is_the_error = bool(error and text.strip()) and is_part
    return not (is_the_error or ToolResult(text).failure or "error" in text.lower())
