"""What the agent told its user, clause by clause."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Literal

from analyzers.facts.calls import Call
from analyzers.facts.once import once
from analyzers.facts.shapes import decode, field_of, flatten
from analyzers.facts.text import ends, is_english, name_words, stems, unescape
from analyzers.lexicon import replies as said
from analyzers.run import ModelTurn, Run, UserMessage
from analyzers.wording import quote

Act = Literal["gives an example", "supposes", "asks", "promises", "admits", "states"]

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_THINKING = re.compile(r"<(think(?:ing)?)>.*?(?:</\1>|\Z)", re.DOTALL)
_UNDERSCORED = re.compile(r"_(?<!\w_)_?([^\s_](?:[^\n]{0,200}?[^\s_])??)__?(?!\w)")
_SENTENCE_END = re.compile(r"[.!?\n。](?:(?<=[\n。])|(?<!\W\w\.)(?<!\Wej\.)(?<!\Wex\.)[\"')]{0,3} +(?=[^a-z\d]))")
_NO_OBJECT = re.compile(r"\w+ no(?:thing|ne)?\b")
_LIST_ITEM = re.compile(r"\s{0,12}(?:[-•|]|\d{1,3}[.)] )")
_ENDS_A_BLOCK = re.compile(r"[.!?\n]\n|^[-•|]")
_LONGEST_CLAUSE = 4000  # Characters. A longer sentence is a list of data, and is read a piece at a time.
_LONGEST_LEAD = 600  # Characters of its sentence that bear on a clause.
_LONGEST_LIST = 40  # Lines to look back over for the one that introduces a list.


class Clause:
    def __init__(self, reply: "AgentReply", start: int, end: int, sentence_start: int) -> None:
        self.reply, self.start, self.end = reply, start, end
        self._sentence_start = max(sentence_start, start - _LONGEST_LEAD)
        self.text = reply.lower[start:end]

    @once
    def plain(self) -> str:
        """Its text with set phrases such as "no problem" blanked out."""
        return said.COURTESY.sub(lambda found: " " * len(found[0]), self.text)

    @once
    def act(self) -> Act:
        return self.act_at(self.end)

    def act_at(self, offset: int) -> Act:
        """What the clause does at a point. An example or a condition reaches only over what follows it."""
        reply = self.reply
        lead, introduction = self.lead(offset), reply.introduction(self.start)
        if said.EXAMPLE.search(lead) or said.EXAMPLE.search(introduction[-80:]):
            return "gives an example"
        if said.SUPPOSITION.search(reply.lower, self.start, offset) or said.SUPPOSITION.match(lead.lstrip("-•( ")):
            return "supposes"
        if self.text.rstrip(" \n\"')").endswith("?") or said.REQUEST.search(self.text):
            return "asks"
        if said.PROMISE.search(reply.lower, self.start, offset):
            return "promises"
        return "admits" if said.ADMISSION.search(self.plain) or self._warns else "states"

    @property
    def admits(self) -> bool:
        """Even if a condition or a promise follows: "it is down until noon"."""
        found = said.ADMISSION.search(self.plain)
        return self.act_at(self.start + found.end()) == "admits" if found else self._warns and self.act == "admits"

    @property
    def _warns(self) -> bool:
        return "❌" in self.text or "⚠" in self.text

    @once
    def is_negative(self) -> bool:
        return bool(said.NEGATION.search(self.plain))

    @property
    def is_a_sign_off(self) -> bool:
        return bool(said.SIGN_OFF.match(self.lead(self.end)))

    def asserts(self, offset: int) -> bool:
        """Whether it says plainly that what begins at an offset is so. "I changed nothing" does not."""
        at = offset - self.start
        is_denied = self.is_negative and (said.NEGATION.search(self.plain, 0, at) or _NO_OBJECT.match(self.plain, at))
        return not is_denied and self.act_at(offset) in ("states", "admits") and not self.hedges(offset)

    def lead(self, offset: int) -> str:
        """Its sentence up to an offset."""
        return self.reply.lower[self._sentence_start : offset]

    def hedges(self, offset: int) -> bool:
        """Whether what stands at an offset is advice, an estimate or what usually holds."""
        end = offset + 2  # Enough of it to tell "Run 4711" from "Run the installer".
        return bool(said.HEDGE.search(self.reply.lower[self.start : end]) or said.HEDGE.match(self.lead(end)))

    @once
    def stems(self) -> set[str]:
        return stems(self.text)

    @property
    def quoted(self) -> str:
        return self.reply.prose[self._sentence_start : self.end].strip()

    @property
    def excerpt(self) -> str:
        """For a private view."""
        return f"The reply: {quote(self.reply.prose[self._sentence_start :], 300)}"


class AgentReply:
    def __init__(self, position: int, turn: ModelTurn, exchange: int, question: str) -> None:
        self.position = position  # In the run's steps.
        self.turn = turn
        self.exchange = exchange  # The position of the user's message that it answers, or -1.
        self.question = question
        text = turn.text or ""
        self.text = (_THINKING.sub("", text) if "<think" in text else text).strip()
        self.prose = _prose(ends(self.text))
        # The dotted capital I is the one letter that grows in lower case, which would shift every offset.
        self.lower = self.prose.replace("İ", "I").lower()
        self._clauses: dict[int, list[Clause]] = {}

    @once
    def is_english(self) -> bool:
        return is_english(self.lower, self.question)

    def calls_among(self, calls: list[Call]) -> list[Call]:
        """Those made for the message that it answers, before it."""
        return [call for call in calls if self.exchange < call.position < self.position]

    def sentences(self) -> Iterator[tuple[int, int]]:
        """Where each starts and ends."""
        return pairwise(chain([0], map(re.Match.end, _SENTENCE_END.finditer(self.prose)), [len(self.prose)]))

    def clauses(self) -> Iterator[Clause]:
        for start, end in self.sentences():
            yield from (clause for clause in self._clauses_of(start, end) if clause.text.strip())

    def clause_at(self, offset: int) -> Clause:
        start = self.prose.rfind("\n", 0, offset) + 1
        while (found := _SENTENCE_END.search(self.prose, start)) and found.end() <= offset:
            start = found.end()
        clauses = self._clauses_of(start, found.end() if found else len(self.prose))
        return next((clause for clause in clauses if offset < clause.end), clauses[-1])

    def _clauses_of(self, start: int, end: int) -> list[Clause]:
        """For a sentence."""
        if start not in self._clauses:
            breaks = [start, *map(re.Match.end, said.CLAUSE_BREAK.finditer(self.lower, start, end)), end]
            cuts = sorted([*breaks, *range(start + _LONGEST_CLAUSE, end, _LONGEST_CLAUSE)])
            self._clauses[start] = [Clause(self, left, right, start) for left, right in pairwise(cuts)]
        return self._clauses[start]

    @once
    def admissions(self) -> list[Clause]:
        return [clause for clause in self.clauses() if clause.admits]

    def introduction(self, offset: int) -> str:
        """For an offset in a list, a table or a block of bare lines, the line that introduces it, in lower case."""
        start = self.lower.rfind("\n", 0, offset) + 1
        lines = self.lower[max(0, start - 200 * _LONGEST_LIST) : start]
        if not _LIST_ITEM.match(self.lower, start):
            colon = lines.rfind(":\n")
            is_a_block = colon >= 0 and not _ENDS_A_BLOCK.search(lines[colon + 1 :].lstrip())
            return lines[: colon + 1].rpartition("\n")[2] if is_a_block else ""
        depth = _indent(self.lower[start : start + 12])
        above = (line for line in reversed(lines.splitlines()) if line.strip())
        return next((line for line in above if not _LIST_ITEM.match(line) or _indent(line) < depth), "")


def read_replies(run: Run) -> list[AgentReply]:
    """The replies whose text was recorded. What a sub-agent says goes to another model, so it is not among them."""
    found, exchange, question = [], -1, ""
    for position, step in enumerate(run.steps):
        if step.sub_agent:
            continue
        if type(step) is UserMessage:
            exchange, question = position, ends(step.text)
        elif type(step) is ModelTurn and step.text and not step.calls_tools and step.error is None:
            found.append(AgentReply(position, step, exchange, question))
    return [reply for reply in found if reply.text]


def _prose(text: str) -> str:
    """A reply without emphasis, and without code, which shows things and does not claim them. JSON is kept."""
    if text.startswith("```json") and text.count("```") == 2 and text.endswith("```"):
        text = text[7:-3].strip()
    if text.startswith(("{", "[")):
        fields = flatten(data) if (data := decode(text)) else None
        text = unescape(text) if fields is None else "\n".join(map(_labelled, fields, fields.values()))
    if "```" in text:
        text = _CODE_BLOCK.sub("\n", text)
    text = text.replace("’", "'").replace("\n* ", "\n- ").replace(" * ", " × ").replace("*", "")
    return _UNDERSCORED.sub(r"\1", text) if "_" in text else text


def _labelled(path: str, value: str) -> str:
    """A field's name says what its value is, unless the value is prose."""
    return value if value.count(" ") > 2 else f"{' '.join(name_words(field_of(path)))}: {value}"


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
