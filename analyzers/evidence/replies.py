"""What the agent told its user."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

from analyzers.check import NotChecked
from analyzers.evidence import Evidence, once
from analyzers.evidence.text.english import asks_to_invent, is_english
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.texts import unescape
from analyzers.run import ModelTurn, UserMessage

_CODE_BLOCK = any_of(r"```.*?(?:```|\Z)", flags=re.DOTALL)
_THINKING = any_of(r"<(think(?:ing)?)>.*?(?:</\1>|\Z)", flags=re.DOTALL)
_SENTENCE_END = any_of(r"[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!\W\w\.)[\"')*]{0,3} +(?=[^a-z\d])|\n|。")
_LIST_ITEM = any_of(r"\s{0,12}(?:[-*•|]|\d{1,3}[.)])")
_NAME = r"([A-Za-z_][\w.-]{1,60})"
_CALL = (
    rf"""["'](?:name|tool|tool_name|function|action)["']:\s*["']{_NAME}["'],\s*"""
    rf"""["'](?:arguments|parameters|args|input|action_input|tool_input)["']"""
    rf"""|<(?:function=|invoke name=["']){_NAME}|Action: ?{_NAME}\s*\nAction Input:"""
    rf"""|(?:[Cc]alling|[Ii]nvoking|Tool [Cc]all:)(?: tool| function)?:? `?{_NAME}`?(?: with(?: \w+)?)?:? ?[({{]"""
)
WRITTEN_CALL = any_of(_CALL)
_CALL_AND_ARGUMENTS = any_of(rf"(?:{_CALL})(?s:.*?)(?=\n\n|\n\w|</|\Z)")
_HINTS = ('arguments"', "args", "arguments'", "parameters", "nput", "<", "alling ", "nvoking ", "Tool ")
_EMPHASIS = any_of(r"(?<![\w*])(\*{1,3}|_{1,2})([^\s*_](?:[^*\n]{0,200}?[^\s*_])??)\1(?![\w*])")
_ESSAY = 1000  # Characters.
_LONGEST_LIST = 40  # Lines to look back over for the one that introduces a list.


def may_hold_call(text: str) -> bool:
    """A quick test that spares most replies the search for `WRITTEN_CALL`."""
    return any(map(text.__contains__, _HINTS))


def _prose(text: str) -> str:
    """A reply without code, which shows things and does not claim them. One that is all JSON is kept."""
    if text.startswith("```json") and text.count("```") == 2 and text.endswith("```"):
        text = text[7:-3].strip()
    if may_hold_call(text):
        text = _CALL_AND_ARGUMENTS.sub("\n", text)
    if text.startswith(("{", "[")):
        return unescape(text).replace("’", "'")
    if "*" in text or "_" in text:  # "Could **not**" reads as "could not".
        text = _EMPHASIS.sub(r"\2", text)
    return _CODE_BLOCK.sub("\n", text) if "```" in text else text


class Reply:
    def __init__(self, position: int, turn: ModelTurn, exchange: int, question: str) -> None:
        self.position = position  # In the run's steps.
        self.exchange = exchange  # The position of the user's message that it answers, or -1.
        self.question = question
        self.turn = turn
        self.text = _THINKING.sub("", turn.text or "").strip()
        self.prose = _prose(self.text.replace("’", "'"))
        # The dotted capital I is the one letter that grows in lower case, which would shift every offset.
        self.lower = self.prose.replace("İ", "I").lower()

    @cached_property
    def english(self) -> bool:
        return is_english(self.prose, self.question)

    @property
    def is_essay(self) -> bool:
        """A long reply explains, compares and advises, and for that the model draws on what it knows."""
        return len(self.prose) > _ESSAY

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *map(re.Match.end, _SENTENCE_END.finditer(self.prose)), len(self.prose)]

    @property
    def sentences(self) -> list[str]:
        """In lower case."""
        return [self.lower[start:end] for start, end in zip(self._starts, self._starts[1:], strict=False)]

    def sentence_at(self, offset: int) -> tuple[int, int]:
        index = bisect_right(self._starts, offset)
        return self._starts[index - 1], self._starts[index]

    def sentence(self, offset: int) -> str:
        """In lower case."""
        start, end = self.sentence_at(offset)
        return self.lower[start:end]

    def ends_in(self, words: re.Pattern[str], offset: int) -> bool:
        """Whether the few words before an offset match a pattern that ends in `$`."""
        return bool(words.search(self.lower, max(0, offset - 20), offset))

    def introduction(self, offset: int) -> str:
        """For an offset in a list or table, the line that introduces it, in lower case."""
        start = self.lower.rfind("\n", 0, offset) + 1
        if not _LIST_ITEM.match(self.lower, start):
            return ""
        lines = self.lower[max(0, start - 200 * _LONGEST_LIST) : start].splitlines()
        return next((line for line in reversed(lines) if line.strip() and not _LIST_ITEM.match(line)), "")


@once
def replies(evidence: Evidence) -> list[Reply]:
    """The replies whose text was recorded. What a sub-agent says goes to another model, so it is not among them."""
    found, exchange, question = [], -1, ""
    for position, step in enumerate(evidence.run.steps):
        if step.sub_agent:
            continue
        if isinstance(step, UserMessage):
            exchange, question = position, step.text
        elif isinstance(step, ModelTurn) and step.text and not step.calls_tools and step.error is None:
            found.append(Reply(position, step, exchange, question))
    return [reply for reply in found if reply.text]


@once
def request(evidence: Evidence) -> str:
    """Everything that the user said, in lower case."""
    return evidence.run.question.lower()


@once
def wants_invention(evidence: Evidence) -> bool:
    return asks_to_invent(request(evidence))


@once
def has_unrecorded_reply(evidence: Evidence) -> bool:
    last = next((turn for turn in reversed(evidence.turns) if not turn.sub_agent), None)
    return last is not None and last.text is None and not last.calls_tools and last.error is None


def recorded_replies(evidence: Evidence) -> list[Reply]:
    """The replies, for a check that has nothing to go on without them."""
    if has_unrecorded_reply(evidence) and not replies(evidence):
        raise NotChecked("the reply was not recorded")
    return replies(evidence)


def calls_between(evidence: Evidence, start: int, end: int) -> range:
    """The calls between two positions, by their index in `evidence.calls`."""
    return range(bisect_left(evidence.positions, start), bisect_left(evidence.positions, end))
