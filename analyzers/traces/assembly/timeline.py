"""The steps of one agent: the main one, or a sub-agent."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from msgspec import Struct

from analyzers.run import Handoff, Message, ModelTurn, Step, Tool, ToolCall, UserMessage
from analyzers.traces import conversation
from analyzers.traces.assembly import content
from analyzers.traces.assembly.requests import KnownCalls, Waiting, fill_results
from analyzers.traces.assembly.tree import Node
from analyzers.traces.dialects.reading import Reading, resolve
from analyzers.traces.messages import ChatMessage, ToolRequest
from analyzers.traces.payloads import annotated, tools_of
from analyzers.traces.statuses import is_pause, names_a_cap
from analyzers.traces.values import as_dict, as_name

_NONE_WAITING = Waiting(())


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
        question = conversation.latest_question(history)
        before, after = history[: question.start], history[question.stop :]
        if previous is None and (before or after):
            is_under_way = any(message.role == "tool" for message in after)
            self.earlier = conversation.steps_in(history if is_under_way else before + after)
        asked = dict.fromkeys(message.text for message in history[question] if message.role == "user" and message.text)
        follows_reply = previous and previous.text and before and before[-1].text == previous.text
        new = [text for text in asked if follows_reply or text not in self.questions]
        self.questions.update(new)
        return new


class Round(Struct):
    """A model turn and the calls that follow it. What comes before the first turn is a round without one."""

    number: int
    turn: ModelTurn | None = None
    node: Node | None = None
    waiting: Waiting = _NONE_WAITING
    asked_openly: bool = False  # Its recorded output asks for tools.
    calls: list[ToolCall] = []
    ran_tools: bool = False
    interrupted: bool = False

    @property
    def open_calls(self) -> list[ToolCall]:
        """Those of which no outcome was recorded."""
        return [call for call in self.calls if call.result is None and call.error is None]


class Timeline:
    """Feed it the agent's spans in the order they began."""

    def __init__(self, first_turn: int) -> None:
        self.steps: list[Step] = []
        self.gaps: list[str] = []
        self.briefing = Briefing()
        self.latest = Round(first_turn)
        # Calls of which no span or result had come when the next turn began, by name. Where agents run side by side
        # their turns interleave, so the span may yet follow.
        self.unanswered: dict[str, deque[ToolCall]] = defaultdict(deque)
        self._known = KnownCalls()
        self._speakers: dict[int, str] = {}  # The agent of each turn.
        self._lone_parameter: dict[str, str] = {}
        self._dropped: set[int] = set()
        self._inputs_are_whole = True
        self._parsed_input: dict[int, list[Message]] = {}

    def add_turn(self, node: Node, is_last: bool) -> None:
        output = content.output_of(node.reading) or content.recovered_output(node)
        error = content.error_of(node)
        if error and not output and names_a_cap(error):
            return  # The framework refused the call, which never reached the model.
        self._read_input(node, is_last)
        self.gaps += conversation.message_gaps(output)
        number = self.latest.number + 1
        self._speakers[number] = node.owner
        said = self._add_hosted_calls(output, node, number) if len(output) > 1 else output
        text = "\n".join([one.text for one in said if one.text]) if said and said[-1].text is not None else None
        requests: Sequence[ToolRequest] = ()
        for message in output:
            self._known.requests += len(message.requests)
        if named := [request for message in said for request in message.requests if request.name]:
            text, requests = conversation.without_answer_tool(text, named)
        turn = content.turn_of(node, output, text, error, bool(requests) if named else None)
        if self._inputs_are_whole and node.reading.input is not None:
            turn.input = content.LazyInput(node.reading, self._parsed_input)
        self.latest = Round(number, turn, node, Waiting(requests) if requests else _NONE_WAITING, bool(requests))
        self.steps.append(turn)

    def add_call(self, node: Node, hands_on: bool) -> None:
        call, latest = content.call_of(node), self.latest
        self._known.spans += 1
        if conversation.is_answer_tool(call.name):
            if latest.turn and call.error is None and not latest.waiting:
                self._answer(latest.turn, conversation.answer_from(call.arguments))
            return
        latest.ran_tools = True
        if node.reading.hands_to and call.error is None:
            latest.waiting.take_all()  # A turn's tools have run by now, so what is left asked for this.
            self.steps.append(Handoff(as_name(node.reading.hands_to), node.owner, start=node.start, end=node.end))
            return
        was_asked_for = self._match(call)
        self._known.ids.add(call.call_id)
        if node.reading.metadata and (tools := self.briefing.tools) and call.name in tools:
            tools[call.name] = annotated(tools[call.name], node.reading.metadata)
        if call.error is not None and is_pause(call.error):
            latest.interrupted = True
        elif call.error is not None or not hands_on:
            call.turn = latest.number if was_asked_for or (latest.turn and latest.turn.text is None) else None
            latest.calls.append(call)
            self.steps.append(call)

    def add_other(self, node: Node) -> None:
        """A retriever, or a span of no known kind. Either is a tool call if the model asked for it by name."""
        stands_alone = node.tool_above is node.delegate and not node.has_tool_below
        if self.latest.waiting and stands_alone and self.latest.waiting.wants(content.name_of(node)):
            self.add_call(node, hands_on=node.models_below > 0)
        if node.kind == "retrieval":
            self.steps.append(content.retrieval_of(node))

    def add_unrecorded_calls(self, end: float | None = None) -> list[ToolCall]:
        """Calls without a span of their own, which ran between two turns."""
        latest = self.latest
        start = latest.turn.end if latest.turn and not latest.ran_tools else None
        end = None if start is None else end
        calls = [
            ToolCall(one.name, one.arguments, call_id=one.call_id, turn=latest.number, start=start, end=end)
            for one in latest.waiting.take_all()
        ]
        self._known.ids.update(call.call_id for call in calls)
        latest.calls += calls
        self.steps += calls
        return calls

    def unfinished_calls(self) -> list[ToolCall]:
        """The last turn's calls whose arguments were recorded, but no outcome."""
        return [call for call in self.latest.open_calls if call.arguments is not None]

    def drop(self, calls: Iterable[ToolCall]) -> None:
        self._dropped.update(map(id, calls))

    def finish(self) -> list[Step]:
        if (turn := self.latest.turn) and self.latest.ran_tools and not turn.text:
            turn.calls_tools = True
        return conversation.with_handoffs(
            [step for step in self.steps if id(step) not in self._dropped], self._speakers
        )

    def _answer(self, turn: ModelTurn, text: str | None) -> None:
        """One block of code may run tools and answer with their results, so the turn goes after them."""
        turn.text, turn.calls_tools = text or turn.text, False
        if self.latest.calls:
            index = next(index for index in reversed(range(len(self.steps))) if self.steps[index] is turn)
            self.steps.append(self.steps.pop(index))

    def _match(self, call: ToolCall) -> bool:
        """Pairs a span with the model's request, whose arguments are free of what frameworks add or strip."""
        request, certain = self.latest.waiting.take(call.name, call.call_id, call.arguments)
        if request and certain:
            call.name, call.call_id = request.name, call.call_id or request.call_id
            call.arguments = call.arguments if request.arguments is None else request.arguments
            if len(names := as_dict(call.arguments)) == 1:
                self._lone_parameter[call.name] = next(iter(names))
        elif call.name in self._lone_parameter and isinstance(call.arguments, str):
            call.arguments = {self._lone_parameter[call.name]: call.arguments}
        if request is None and (stand_ins := self.unanswered.get(call.name)):
            self.drop([stand_ins.popleft()])
        return request is not None

    def _read_input(self, node: Node, is_last: bool) -> None:
        """Parses the input only where it can hold something new. The last one shows whether any turn was lost."""
        latest, previous = self.latest, self.latest.turn
        if previous and latest.ran_tools:
            previous.calls_tools = True
        goes_on = previous and previous.calls_tools and latest.node and latest.node.owner == node.owner
        is_second = latest.asked_openly and len(self._speakers) == 1
        is_settled = goes_on and latest.ran_tools and not (latest.waiting or latest.open_calls)
        if is_settled and not (is_second or is_last):
            return
        history = content.input_of(node.reading)
        said = [message for message in history if message.role != "system"]
        self._find_lost_calls(node, history, said)
        if previous is None:
            continues = bool(content.previous_response_of(node.reading))
            self.gaps += [conversation.HISTORY_IS_ELSEWHERE] * continues
            self._inputs_are_whole = any(message.text for message in said) and not continues
        elif is_second and said and all(message.role == "tool" for message in said):
            self._inputs_are_whole = False  # The provider keeps the history, and only what is new is sent.
        if latest.waiting or latest.open_calls:
            self._fill_results(node, history)
        if not goes_on:
            self._add_questions(node, history)

    def _find_lost_calls(self, node: Node, history: list[ChatMessage], said: list[ChatMessage]) -> None:
        latest, previous = self.latest, self.latest.turn
        if previous and previous.error is None and said and said[-1].role == "tool":
            previous.calls_tools = True  # It wrote code to run, or its output was lost.
            if not latest.ran_tools and len(unseen := self._known.unseen_requests(said)) > len(latest.waiting):
                self._known.requests += len(unseen) - len(latest.waiting)
                latest.waiting = Waiting(unseen)
        left_no_trace = previous and previous.calls_tools and not (previous.text or latest.ran_tools or latest.waiting)
        before = latest.node.reading if latest.node else None
        if self._known.shows_a_lost_turn(before, node.reading, history, self.briefing.questions) or left_no_trace:
            self.gaps.append(conversation.CALLS_ARE_MISSING)

    def _fill_results(self, node: Node, history: list[ChatMessage]) -> None:
        unrecorded = self.add_unrecorded_calls(node.start)
        wanted = self.latest.open_calls
        missing = set(map(id, fill_results(wanted, history, all_of_a_turn=len(wanted) == len(self.latest.calls))))
        for call in unrecorded:
            if id(call) in missing:
                self.unanswered[call.name].append(call)

    def _add_questions(self, node: Node, history: list[ChatMessage]) -> None:
        self.gaps += conversation.message_gaps(history)
        asked = self.briefing.read(node.reading, history, self.latest.turn)
        # The first question also precedes whatever was retrieved for it.
        position = len(self.steps) if self.latest.turn else 0
        start = self.steps[0].start if self.steps and not position else node.start
        self.steps[position:position] = [UserMessage(text, start=start, end=start) for text in asked]

    def _add_hosted_calls(self, output: list[ChatMessage], node: Node, turn: int) -> list[ChatMessage]:
        """Tools that the provider ran within this call. Returns what the model said after them."""
        cut = max((index + 1 for index, message in enumerate(output) if message.role == "tool"), default=0)
        for step in conversation.steps_in(output[:cut]):
            if isinstance(step, ToolCall):
                step.start, step.turn = node.start, turn
                self.steps.append(step)
        return output[cut:]
