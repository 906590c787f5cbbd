"""A run as a model is shown it: labelled entries, within a set size."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.text import unescape, words
from analyzers.run import ModelTurn, Retrieval, UserMessage

Kind = Literal["INSTRUCTIONS", "TOOL", "CONTEXT", "USER", "EARLIER REPLY", "SUB-AGENT", "CALL", "RESULT", "REPLY"]

CUT = " […] "
_PIECE = re.compile(r".{1,160}(?:\s|$)|.{1,160}", re.DOTALL)  # A long text is kept or cut in pieces of this size.
_LEAST = 200  # Characters for each entry. Where there are too many entries for that, the middle of the run goes.
_FRAME = 20  # Characters around an entry's label and text.
_LONGEST_NAME = 80


class Entry(Struct, frozen=True):
    kind: Kind
    text: str
    detail: str = ""  # The tool, and how its call went.
    tool: str = ""
    call: int | None = None  # Counted from 1, as findings do.

    @property
    def is_source(self) -> bool:
        """The agent's own words bear nothing out."""
        return self.kind not in ("REPLY", "CALL")


class View(Struct, frozen=True):
    entries: list[Entry]
    has_every_source: bool
    has_every_call: bool

    def __str__(self) -> str:
        # Only an entry's label starts a line, so no text from the trace can pose as one.
        lines = (f"{entry.kind} {entry.detail}".strip() + f": {entry.text}" for entry in self.entries)
        return "\n".join("\n  ".join(line.splitlines()) for line in lines)


def view_of(facts: Facts, size: int, mask: Callable[[str], str]) -> View:
    """`size` is in characters. Text is masked before it is cut, since half an address would slip through."""
    whole = [
        replace(entry, text=mask(_compact(entry.text)), detail=" ".join(mask(entry.detail).split())[:_LONGEST_NAME])
        for entry in _entries(facts)
    ]
    kept = whole
    if _size(whole) > size and len(whole) > (most := size // (_LEAST + _LONGEST_NAME + _FRAME)):
        kept = whole[: most // 4] + whole[most // 4 - most :]
    shown = _fitted(kept, size)
    is_cut = any(entry.is_source and entry != cut for entry, cut in zip(kept, shown, strict=True))
    is_blind = bool(facts.sources.blindness(len(facts.run.steps))) or facts.sources.lacks_prompt
    return View(
        shown,
        has_every_source=kept is whole and not is_cut and not is_blind,
        has_every_call=kept is whole and not facts.run.gaps,
    )


def _entries(facts: Facts) -> Iterator[Entry]:
    run = facts.run
    if run.instructions:
        yield Entry("INSTRUCTIONS", run.instructions)
    used = {call.name for call in facts.calls}
    for tool in run.tools or ():
        if tool.name in used and tool.description:
            yield Entry("TOOL", tool.description.split("\n\n")[0], tool.name)
    yield from _context(facts)
    calls = {id(call.step): call for call in facts.all_calls}
    replies = {id(reply.turn): reply.text for reply in facts.replies}
    results: set[tuple[str, str]] = set()
    for place, step in enumerate((*run.earlier, *run.steps), -len(run.earlier)):
        if call := calls.get(id(step)):
            yield from _call(call, is_repeat=(call.name, call.text) in results)
            results.add((call.name, call.text))
        elif isinstance(step, Retrieval):
            found = "\n".join(passage.text for passage in step.passages or ())
            yield Entry("RESULT", "(not recorded)" if step.passages is None else found or "(nothing)", step.name)
        elif isinstance(step, UserMessage) and not step.sub_agent:
            yield Entry("USER", step.text)
        elif id(step) in replies:
            yield Entry("REPLY", replies[id(step)])
        elif isinstance(step, ModelTurn) and step.text and not step.calls_tools and (step.sub_agent or place < 0):
            yield Entry("SUB-AGENT" if step.sub_agent else "EARLIER REPLY", step.text, step.sub_agent)


def _context(facts: Facts) -> Iterator[Entry]:
    """What else the application put before the model, such as passages pasted into the prompt."""
    run = facts.run
    said = (step.text for step in (*run.earlier, *run.steps) if isinstance(step, UserMessage))
    known = "\n".join([run.instructions or "", *said])
    inputs = (message for reply in facts.replies for message in reply.turn.input or ())
    for text in dict.fromkeys(message.text for message in inputs if message.role in ("system", "user")):
        if text not in known:
            yield Entry("CONTEXT", text)


def _call(call: Call, is_repeat: bool) -> Iterator[Entry]:
    number, step = call.number if call.position >= 0 else None, call.step
    yield Entry("CALL", json.dumps(step.arguments, ensure_ascii=False, default=str), call.name, call.name, number)
    text = call.text or step.error or ("(not recorded)" if step.result is None else "(nothing)")
    if is_repeat and len(call.text) > _LEAST:
        text = "(the same as an earlier result of this tool)"
    yield Entry("RESULT", text, f"{call.name} (failed)" if call.failure else call.name, call.name, number)


def _compact(text: str) -> str:
    plain = unescape(text).strip().encode(errors="replace").decode()
    if plain.startswith(("{", "[")):
        plain = plain.replace('"', "")
    return "\n".join(filter(None, (" ".join(line.split()) for line in plain.splitlines())))


def _size(entries: list[Entry]) -> int:
    return sum(_FRAME + len(entry.detail) + _length(entry.text) for entry in entries)


def _length(text: str) -> int:
    return len(text) + 2 * text.count("\n")  # Lines are indented.


def _fitted(entries: list[Entry], size: int) -> list[Entry]:
    """Short entries stay whole and the long ones share the rest, a reply taking three shares."""
    room = size - sum(_FRAME + len(entry.detail) for entry in entries)
    weights = [3 if entry.kind == "REPLY" else 1 for entry in entries]
    shares, shown = sum(weights), list(entries)
    replied = {word for entry in entries if entry.kind == "REPLY" for word in words(entry.text.lower())}
    for place in sorted(range(len(entries)), key=lambda place: _length(entries[place].text) / weights[place]):
        entry, most = entries[place], room * weights[place] // shares
        if _length(entry.text) > most:
            shown[place] = replace(entry, text=_excerpt(entry.text, most, replied))
        room, shares = room - _length(shown[place].text), shares - weights[place]
    return shown


def _excerpt(text: str, most: int, replied: set[str]) -> str:
    """Its start and end, where a tool says how it went, and then the pieces that the replies draw on."""
    pieces = _PIECE.findall(text)
    shared = [replied.intersection(words(piece.lower())) for piece in pieces]
    spread = Counter(word for found in shared for word in found)
    worth = [math.fsum(1 / spread[word] for word in found) for found in shared]
    kept, room = set(), most - len(CUT)
    for place in sorted(range(len(pieces)), key=lambda place: (0 < place < len(pieces) - 1, -worth[place])):
        if (cost := _length(pieces[place]) + len(CUT)) <= room:
            kept.add(place)
            room -= cost
    return "".join(
        piece if place in kept else CUT * (not place or place - 1 in kept) for place, piece in enumerate(pieces)
    )
