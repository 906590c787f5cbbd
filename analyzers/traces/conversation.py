"""Steps from a list of messages, and its gaps: what the model knew and we cannot see, which would look made up."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

from analyzers.run import Handoff, ModelTurn, Run, Step, ToolCall, UserMessage
from analyzers.traces.messages import ChatMessage, ToolRequest
from analyzers.traces.payloads import ATTACHMENT, finish_reason_in, tokens_in
from analyzers.traces.statuses import cut_off
from analyzers.traces.values import REDACTED, as_dict, as_name, as_text, as_time, first

HISTORY_IS_ELSEWHERE = "the earlier turns are kept by the model's provider, and are not in the trace"
SESSION_BEGAN_EARLIER = "the session's earlier prompts have not been seen"
RESULT_WITHOUT_CALL = "a tool's result has no call"
CALLS_ARE_MISSING = "the model asked for tools, of which the trace has no record"

_HANDOFF_TOOL = re.compile(r"(?:handoff-)?(?:transfer|hand_?off)(?:_back)?_to_(.+)|hand_?off", re.IGNORECASE)
_PERSON = re.compile(r"human|person|live|operator|representative|staff|user|^agent$", re.IGNORECASE)
_TARGET_KEYS = ("agent_name", "to_agent", "agent")
_NOTE_KEYS = {*_TARGET_KEYS, "reason", "message", "context", "summary", "task", "task_description"}


def is_answer_tool(name: str) -> bool:
    """smolagents and pydantic-ai have the model hand in its answer by calling a tool."""
    return name == "final_answer" or name.startswith("final_result")


def answer_from(arguments: object) -> str | None:
    values = list(as_dict(arguments).values())
    return as_text(values[0] if len(values) == 1 else arguments)


def without_answer_tool(text: str | None, requests: Sequence[ToolRequest]) -> tuple[str | None, Sequence[ToolRequest]]:
    for request in requests:
        if is_answer_tool(request.name):
            return answer_from(request.arguments), [other for other in requests if not is_answer_tool(other.name)]
    return text, requests


def instructions_in(messages: Iterable[ChatMessage]) -> str | None:
    return "\n\n".join(dict.fromkeys(one.text for one in messages if one.role == "system" and one.text)) or None


def latest_question(messages: Sequence[ChatMessage]) -> slice:
    """Where the last unbroken stretch of user messages lies."""
    stop = len(messages)
    while stop and messages[stop - 1].role != "user":
        stop -= 1
    start = stop
    while start and messages[start - 1].role in ("user", "system"):
        start -= 1
    return slice(start, stop)


def question_in(messages: Sequence[ChatMessage]) -> str:
    return "\n".join(one.text for one in messages[latest_question(messages)] if one.role == "user" and one.text)


def steps_in(messages: Iterable[ChatMessage]) -> list[Step]:
    conversation = _Conversation()
    for message in messages:
        conversation.add(message)
    steps = (step for step in conversation.steps if not (isinstance(step, ToolCall) and is_answer_tool(step.name)))
    return with_handoffs(steps, conversation.speakers)


class _Conversation:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.speakers: dict[int, str] = {}
        self._turns = 0
        self._time: float | None = None
        self._latest: deque[ToolCall] = deque()  # What the last turn asked for.
        self._by_id: dict[str, deque[ToolCall]] = defaultdict(deque)  # Some models give every call the same id.
        self._answered: set[int] = set()

    def add(self, message: ChatMessage) -> None:
        # A message is stamped when it is complete, so its step began with the message before it.
        time = as_time(first(message.raw, "timestamp", "created_at", "time")) if len(message.raw) > 2 else None
        if message.role == "user" and message.text is not None:
            self.steps.append(UserMessage(message.text, start=time, end=time))
        elif message.role == "assistant":
            self._add_turn(message, time)
        elif message.role == "tool":
            self._add_result(message, time)
        self._time = time

    def _add_turn(self, message: ChatMessage, time: float | None) -> None:
        self._turns += 1
        text, requests = without_answer_tool(message.text, message.requests)
        turn = ModelTurn(text=text, calls_tools=bool(requests), start=self._time, end=time)
        if len(message.raw) > 2:
            turn.model = as_name(message.raw.get("model"))
            turn.input_tokens, turn.output_tokens = tokens_in(message.raw)
            turn.cut_off = cut_off(reason := finish_reason_in(message.raw))
            turn.has_stopped = bool(reason) and not turn.cut_off
            self.speakers[self._turns] = as_name(message.raw.get("name"))
        if not (text or requests or turn.has_stopped or turn.cut_off) and message.raw.get("content", "") is None:
            turn.text = None  # With no finish reason beside it, a null may be content that was withheld.
        self.steps.append(turn)
        if not message.requests:
            return
        self._latest = deque()
        for request in message.requests:
            call = ToolCall(
                request.name or "tool", request.arguments, call_id=request.call_id, turn=self._turns, start=time
            )
            self._latest.append(call)
            if call.call_id:
                same_id = self._by_id[call.call_id]
                if same_id and same_id[0].turn != call.turn:
                    same_id.clear()  # An earlier turn's call that was never answered.
                same_id.append(call)
            self.steps.append(call)

    def _add_result(self, message: ChatMessage, time: float | None) -> None:
        asked = self._by_id.get(message.call_id) or self._latest
        while asked and id(asked[0]) in self._answered:
            asked.popleft()
        if asked:
            call = asked.popleft()
        elif message.call_id in self._by_id:
            return  # Bedrock's instrumentation sends each result twice.
        else:
            call = ToolCall(message.name or "tool", call_id=message.call_id)
            self.steps.append(call)
        self._answered.add(id(call))
        call.result, call.error, call.end = message.text, "" if message.failed else None, time


def message_gaps(messages: Iterable[ChatMessage]) -> list[str]:
    gaps = []
    for message in messages:
        if message.unread:
            gaps.append("a message has a part that was withheld or is of an unknown kind")
        elif message.text is None and message.role in ("system", "user"):
            gaps.append("the text of a message was not recorded")
    return gaps


def conversation_gaps(run: Run) -> list[str]:
    gaps = []
    for step in (*run.earlier, *run.steps):
        text = step.result if isinstance(step, ToolCall) else step.text if isinstance(step, UserMessage) else None
        if text and ATTACHMENT in text:
            gaps.append("the model was given an image or a file, which cannot be read here")
        if text and REDACTED in text:
            gaps.append("the instrumentation hid part of what the model was given")
    for call in (step for step in run.earlier if isinstance(step, ToolCall)):
        if call.result is None and call.error is None:
            gaps.append("a tool's result in an earlier turn was not recorded")
        elif call.turn is None and call.arguments is None:
            gaps.append(RESULT_WITHOUT_CALL)
    return list(dict.fromkeys(gaps))


def with_handoffs(steps: Iterable[Step], speakers: Mapping[int, str]) -> list[Step]:
    """A model asks for a hand-off as it does for a tool. `speakers` names each turn's agent."""
    converted, holder = [], ""
    for step in steps:
        if isinstance(step, ToolCall) and (match := _HANDOFF_TOOL.fullmatch(step.name)) and step.error is None:
            turn = step.turn or 0
            source, successor = speakers.get(turn, ""), speakers.get(turn + 1, "")
            took_over = bool(source and successor) and source != successor
            target = successor if took_over else as_name(first(as_dict(step.arguments), *_TARGET_KEYS)) or match[1]
            if took_over or _goes_to_an_agent(step, target):
                step = Handoff(target, source or holder, start=step.start, end=step.end, sub_agent=step.sub_agent)
        if isinstance(step, Handoff):
            holder = step.target
        converted.append(step)
    return converted


def _goes_to_an_agent(call: ToolCall, target: str) -> bool:
    """A transfer to a person is work that the agent did, and so is `transfer_to_savings(amount=50)`."""
    if not target or _PERSON.search(target):
        return False
    return target.lower().endswith("agent") or as_dict(call.arguments).keys() <= _NOTE_KEYS
