"""What a model's input tells: how the agent was briefed, and what the spans before it left out."""

from analyzers.run import ModelTurn, Step, Tool
from analyzers.traces.assembly.content import previous_response_of, response_of
from analyzers.traces.conversation import is_answer_tool, latest_question, steps_in
from analyzers.traces.dialects.reading import Reading, resolve
from analyzers.traces.messages import ChatMessage, ToolRequest
from analyzers.traces.payloads import tools_of


class Briefing:
    """What an agent was given to work with."""

    def __init__(self) -> None:
        self.instructions: dict[str, None] = {}
        self.tools: dict[str, Tool] | None = None
        self.earlier: list[Step] = []
        self.questions: set[str] = set()

    def read(self, reading: Reading, history: list[ChatMessage], previous: ModelTurn | None) -> list[str]:
        """Takes in one turn's input, and returns what the user has newly said in it."""
        self.instructions.update({one.text: None for one in history if one.role == "system" and one.text})
        if (tools := tools_of(resolve(reading.tools))) is not None:
            self.tools = self.tools or {}
            for tool in tools:
                self.tools.setdefault(tool.name, tool)
        question = latest_question(history)
        before, after = history[: question.start], history[question.stop :]
        if previous is None and (before or after):
            is_under_way = any(message.role == "tool" for message in after)
            self.earlier = steps_in(history if is_under_way else before + after)
        asked = dict.fromkeys(message.text for message in history[question] if message.role == "user" and message.text)
        follows_reply = previous and previous.text and before and before[-1].text == previous.text
        new = [text for text in asked if follows_reply or text not in self.questions]
        self.questions.update(new)
        return new


class KnownCalls:
    """The calls that an agent's spans have told of, to compare with those in a later turn's history."""

    def __init__(self) -> None:
        self.requests = self.spans = 0  # A stack may record either or both.
        self.ids: set[str] = set()
        self._responses: set[str] = set()

    def unseen_requests(self, history: list[ChatMessage]) -> list[ToolRequest]:
        """Of the last turn in a history. LangGraph's supervisor even writes one there that no model made."""
        asked = next((message.requests for message in reversed(history) if message.role == "assistant"), [])
        return [one for one in asked if one.name and one.call_id not in self.ids and not is_answer_tool(one.name)]

    def shows_a_lost_turn(
        self, previous: Reading | None, turn: Reading, history: list[ChatMessage], questions: set[str]
    ) -> bool:
        """Whether a turn's input has more calls than we know of, or follows a response that we lack."""
        # DSPy ends each input with a user's message of its own, so count from a question that we know.
        known = (at for at, message in enumerate(history) if message.role == "user" and message.text in questions)
        made = sum(len(message.requests) for message in history[max(known, default=latest_question(history).stop) :])
        if previous is None:
            self.requests = self.spans = made  # These count as earlier turns.
            return False
        if not (follows := previous_response_of(turn)).startswith("resp"):
            return made > max(self.requests, self.spans)
        self._responses.add(response_of(previous))
        return self._responses.isdisjoint((follows, ""))
