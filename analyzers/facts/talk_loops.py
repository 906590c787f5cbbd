"""Loops that need no tool: one reply again and again, a phrase repeated, or a task handed back and forth."""

from collections import Counter, defaultdict

from analyzers.facts.calls import Call
from analyzers.facts.text import words
from analyzers.lexicon.replies import STOCK_REPLY
from analyzers.run import Handoff, ModelTurn, Retrieval, Run, ToolCall, UserMessage

_SHORTEST_REPLY = 3  # Words. "OK" is said again for each new thing.
_TAIL = 24  # Characters by which a repeated phrase is found.
_DECAYED = 200  # Characters of one phrase over and over,
_FEWEST_PHRASES = 6  # and no fewer times than this.


def repeated_replies(run: Run, needed: int) -> list[ModelTurn]:
    """The longest series of one reply, with no new result between them. It ends in this run."""
    said: dict[str, list[ModelTurn]] = defaultdict(list)
    longest: list[ModelTurn] = []
    asked: dict[str, set[str]] = defaultdict(set)
    question, results = "", set()
    for position, step in enumerate((*run.earlier, *run.steps), -len(run.earlier)):
        if type(step) is Retrieval or (type(step) is ToolCall and (not step.result or step.result not in results)):
            said.clear()
            results.add(step.result if type(step) is ToolCall else None)
        elif type(step) is UserMessage:
            question = step.text
        elif type(step) is ModelTurn and step.text and not step.calls_tools and not step.sub_agent:
            series = said[text := step.text.strip().lower()]
            series.append(step)
            asked[text].add(question)
            if position >= 0 and len(series) >= max(needed, len(longest) + 1) and _is_stuck(text, asked[text]):
                longest = series.copy()
    return longest


def _is_stuck(reply: str, questions: set[str]) -> bool:
    """One stock answer may fit several different messages, but not those of a user who has to repeat a number."""
    if len(words(reply)) < _SHORTEST_REPLY:
        return False
    numbers = Counter(word for text in questions for word in set(words(text)) if len(word) > 3 and not word.isalpha())
    asks_again = "?" in reply and not STOCK_REPLY.search(reply)
    return len(questions) < 3 or asks_again or max(numbers.values(), default=0) >= 3


def repeated_phrase(text: str) -> tuple[str, int] | None:
    """The phrase into which a text decays at its end, and how often it comes."""
    before = text.rfind(text[-_TAIL:], 0, len(text) - 1)
    if len(text) < _DECAYED or before < 0:
        return None
    phrase = text[before + _TAIL :]
    times = max(_FEWEST_PHRASES, _DECAYED // len(phrase))
    if not text.endswith(phrase * times) or not any(map(str.isalpha, phrase)):
        return None
    return phrase, text.count(phrase)


def idle_handoffs(run: Run, calls: list[Call]) -> list[str]:
    """The targets of the longest series of hand-offs in which no agent did any work or spoke with the user."""
    handed = {call.position: call.name + call.given for call in calls if call.effect == "hands-off"}
    longest: list[str] = []
    series: list[str] = []
    for position, step in enumerate(run.steps):
        if target := step.target if type(step) is Handoff else handed.get(position):
            series.append(step.name if type(step) is ToolCall else target)
            longest = series if len(series) > len(longest) else longest
        elif type(step) in (ToolCall, Retrieval) or (type(step) is UserMessage and not step.sub_agent):
            series = []
    return longest
