"""What an agent's spans have told so far. A later turn's input repeats the history, and so shows what they left out."""

from analyzers.traces.assembly.content import previous_response_of, response_of
from analyzers.traces.conversation import is_answer_tool, latest_question
from analyzers.traces.dialects.reading import Reading
from analyzers.traces.messages import Entry, Request


class Tally:
    def __init__(self) -> None:
        self.requests = self.spans = 0  # Of calls. A stack may record either or both.
        self.call_ids: set[str] = set()
        self.questions: set[str] = set()
        self._responses: set[str] = set()

    def unseen_requests(self, history: list[Entry]) -> list[Request]:
        """Of the last turn in a history. LangGraph's supervisor even writes one there that no model made."""
        asked = next((entry.requests for entry in reversed(history) if entry.role == "assistant"), [])
        return [one for one in asked if one.name and one.call_id not in self.call_ids and not is_answer_tool(one.name)]

    def shows_a_lost_turn(self, previous: Reading | None, turn: Reading, history: list[Entry]) -> bool:
        """Whether a turn's input has more calls than we know of, or follows a response that we lack."""
        # DSPy ends each input with a user's message of its own, so count from a question that we know.
        known = (at for at, entry in enumerate(history) if entry.role == "user" and entry.text in self.questions)
        made = sum(len(entry.requests) for entry in history[max(known, default=latest_question(history).stop) :])
        if previous is None:
            self.requests = self.spans = made  # These count as earlier turns.
            return False
        if not (follows := previous_response_of(turn)).startswith("resp"):
            return made > max(self.requests, self.spans)
        self._responses.add(response_of(previous))
        return self._responses.isdisjoint((follows, ""))
