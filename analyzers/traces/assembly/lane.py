"""The steps of one agent: the main one, or a sub-agent."""

from collections.abc import Iterable, Sequence

from analyzers.run import Handoff, Message, ModelTurn, Step, Tool, ToolCall, UserMessage
from analyzers.traces.assembly.content import (
    LazyInput,
    error_of,
    finish_reason_of,
    input_of,
    output_of,
    previous_response_of,
    recovered_output,
)
from analyzers.traces.assembly.requests import Requests, Unrecorded, fill_results
from analyzers.traces.assembly.steps import asks_for_tools, call_of, name_of, retrieval_of, turn_of
from analyzers.traces.assembly.tally import Tally
from analyzers.traces.assembly.tree import Node
from analyzers.traces.conversation import (
    CALLS_ARE_MISSING,
    HISTORY_IS_ELSEWHERE,
    answer_from,
    is_answer_tool,
    latest_question,
    message_gaps,
    steps_in,
    without_answer_tool,
)
from analyzers.traces.dialects.reading import resolve
from analyzers.traces.endings import is_pause, names_a_cap
from analyzers.traces.handoffs import with_handoffs
from analyzers.traces.messages import Entry, Request
from analyzers.traces.payloads import annotated, tools_of
from analyzers.traces.values import as_dict, as_name

_NO_REQUESTS = Requests(())


class Lane:
    """Feed it the agent's spans in the order they began."""

    def __init__(self, first_turn: int) -> None:
        self.steps: list[Step] = []
        self.earlier: list[Step] = []
        self.instructions: dict[str, None] = {}
        self.tools: dict[str, Tool] | None = None
        self.turn: ModelTurn | None = None  # The latest, with its span and its calls.
        self.turn_node: Node | None = None
        self.calls: list[ToolCall] = []
        self.waiting = _NO_REQUESTS
        self.unanswered = Unrecorded()
        self.interrupted = False
        self.gaps: list[str] = []
        self._number = first_turn
        self._turns = 0
        self._asked_openly = False
        self._ran_tools = False
        self._inputs_are_whole = True
        self._latest_input: dict[int, list[Message]] = {}
        self._tally = Tally()
        self._lone_parameter: dict[str, str] = {}
        self._speakers: dict[int, str] = {}
        self._dropped: set[int] = set()

    def add_turn(self, node: Node, is_last: bool) -> None:
        output = output_of(node.reading) or recovered_output(node)
        error = error_of(node)
        if error and not output and names_a_cap(error):
            return  # The framework refused the call, which never reached the model.
        self._read_input(node, is_last)
        self.gaps += message_gaps(output)
        self._number += 1
        self._turns += 1
        self._speakers[self._number] = node.owner
        said = self._add_hosted_calls(output, node) if len(output) > 1 else output
        text = "\n".join([entry.text for entry in said if entry.text]) if said and said[-1].text is not None else None
        requests: Sequence[Request] = [request for entry in said for request in entry.requests if request.name]
        self._tally.requests += sum(len(entry.requests) for entry in output)
        if requests:
            text, requests = without_answer_tool(text, requests)
            calls_tools = bool(requests)
        else:
            calls_tools = asks_for_tools(node.reading.finish_reason if text else finish_reason_of(node.reading))
        is_recorded = self._inputs_are_whole and node.reading.input is not None
        given = LazyInput(node.reading, self._latest_input) if is_recorded else None
        self.turn = turn_of(node, output, text, calls_tools, error, given)
        self.turn_node, self.calls, self._ran_tools, self._asked_openly = node, [], False, bool(requests)
        self.waiting = Requests(requests) if requests else _NO_REQUESTS
        self.interrupted = False
        self.steps.append(self.turn)

    def add_call(self, node: Node, hands_on: bool) -> None:
        call = call_of(node)
        self._tally.spans += 1
        if is_answer_tool(call.name):
            if self.turn and call.error is None and not self.waiting:
                self._answer(self.turn, answer_from(call.arguments))
            return
        self._ran_tools = True
        if node.reading.hands_to and call.error is None:
            self.waiting.take_all()  # A turn's tools have run by now, so what is left asked for this.
            self.steps.append(Handoff(as_name(node.reading.hands_to), node.owner, start=node.start, end=node.end))
            return
        was_asked_for = self._match(call)
        self._tally.call_ids.add(call.call_id)
        if node.reading.metadata and self.tools and call.name in self.tools:
            self.tools[call.name] = annotated(self.tools[call.name], node.reading.metadata)
        if call.error is not None and is_pause(call.error):
            self.interrupted = True
        elif call.error is not None or not hands_on:
            call.turn = self._number if was_asked_for or (self.turn and self.turn.text is None) else None
            self.calls.append(call)
            self.steps.append(call)

    def add_other(self, node: Node) -> None:
        """A retriever, or a span of no known kind. Either is a tool call if the model asked for it by name."""
        stands_alone = node.tool_above is node.delegate and not node.has_tool_below
        if self.waiting and stands_alone and self.waiting.wants(name_of(node)):
            self.add_call(node, hands_on=node.models_below > 0)
        if node.kind == "retrieval":
            self.steps.append(retrieval_of(node))

    def add_unrecorded_calls(self, end: float | None = None) -> list[ToolCall]:
        """Calls without a span of their own, which ran between two turns."""
        start = self.turn.end if self.turn and not self._ran_tools else None
        end = None if start is None else end
        calls = [
            ToolCall(request.name, request.arguments, call_id=request.call_id, turn=self._number, start=start, end=end)
            for request in self.waiting.take_all()
        ]
        self._tally.call_ids.update(call.call_id for call in calls)
        self.calls += calls
        self.steps += calls
        return calls

    def unfinished_calls(self) -> list[ToolCall]:
        """The last turn's calls whose arguments were recorded, but no outcome."""
        return [
            call for call in self.calls if call.result is None and call.error is None and call.arguments is not None
        ]

    def drop(self, calls: Iterable[ToolCall]) -> None:
        self._dropped.update(map(id, calls))

    def finish(self) -> list[Step]:
        if self.turn and self._ran_tools and not self.turn.text:
            self.turn.calls_tools = True
        return with_handoffs((step for step in self.steps if id(step) not in self._dropped), self._speakers)

    def _answer(self, turn: ModelTurn, text: str | None) -> None:
        """One block of code may run tools and answer with their results, so the turn goes after them."""
        turn.text, turn.calls_tools = text or turn.text, False
        if self.calls:
            index = next(index for index in reversed(range(len(self.steps))) if self.steps[index] is turn)
            self.steps.append(self.steps.pop(index))

    def _match(self, call: ToolCall) -> bool:
        """Pairs a span with the model's request, whose arguments are free of what frameworks add or strip."""
        request, certain = self.waiting.take(call.name, call.call_id, call.arguments) if self.waiting else (None, False)
        if request and certain:
            call.name, call.call_id = request.name, call.call_id or request.call_id
            call.arguments = call.arguments if request.arguments is None else request.arguments
            if len(names := as_dict(call.arguments)) == 1:
                self._lone_parameter[call.name] = next(iter(names))
        elif call.name in self._lone_parameter and isinstance(call.arguments, str):
            call.arguments = {self._lone_parameter[call.name]: call.arguments}
        if request is None and (stand_in := self.unanswered.take(call.name)):
            self.drop([stand_in])
        return request is not None

    def _read_input(self, node: Node, is_last: bool) -> None:
        """Parses the input only where it can hold something new. The last one shows whether any turn was lost."""
        previous = self.turn
        if previous and self._ran_tools:
            previous.calls_tools = True
        new_agent = self.turn_node is None or self.turn_node.owner != node.owner
        new_question = new_agent or not (previous and previous.calls_tools)
        lacking = [call for call in self.calls if call.result is None and call.error is None]
        second = self._turns == 1 and self._asked_openly
        if self._ran_tools and not (new_question or lacking or self.waiting or second or is_last):
            return
        entries = input_of(node.reading)
        said = [entry for entry in entries if entry.role != "system"]
        if previous and previous.error is None and said and said[-1].role == "tool":
            previous.calls_tools = True  # It wrote code to run, or its output was lost.
            if not self._ran_tools and len(unseen := self._tally.unseen_requests(said)) > len(self.waiting):
                self._tally.requests += len(unseen) - len(self.waiting)
                self.waiting = Requests(unseen)
        left_no_trace = previous and previous.calls_tools and not (previous.text or self._ran_tools or self.waiting)
        before = self.turn_node.reading if self.turn_node else None
        if self._tally.shows_a_lost_turn(before, node.reading, entries) or left_no_trace:
            self.gaps.append(CALLS_ARE_MISSING)
        if previous is None:
            continues = bool(previous_response_of(node.reading))
            self.gaps += [HISTORY_IS_ELSEWHERE] * continues
            self._inputs_are_whole = any(entry.text for entry in said) and not continues
        elif second and said and all(entry.role == "tool" for entry in said):
            self._inputs_are_whole = False  # The provider keeps the history, and only what is new is sent.
        if lacking or self.waiting:
            unrecorded = self.add_unrecorded_calls(node.start)
            wanted = lacking + unrecorded
            missing = set(map(id, fill_results(wanted, entries, all_of_a_turn=len(wanted) == len(self.calls))))
            for call in unrecorded:
                if id(call) in missing:
                    self.unanswered.add(call)
        if new_question:
            self._read_question(node, entries)

    def _read_question(self, node: Node, entries: list[Entry]) -> None:
        self.gaps += message_gaps(entries)
        self.instructions.update({entry.text: None for entry in entries if entry.role == "system" and entry.text})
        if (tools := tools_of(resolve(node.reading.tools))) is not None:
            self.tools = self.tools or {}
            for tool in tools:
                self.tools.setdefault(tool.name, tool)
        question = latest_question(entries)
        if self.turn is None and len(entries) > question.stop - question.start:
            is_under_way = any(entry.role == "tool" for entry in entries[question.stop :])
            self.earlier = steps_in(entries if is_under_way else entries[: question.start] + entries[question.stop :])
        asked = dict.fromkeys(entry.text for entry in entries[question] if entry.role == "user" and entry.text)
        before = entries[question.start - 1].text if question.start else None
        follows_reply = self.turn is not None and bool(before) and before == self.turn.text
        new = [text for text in asked if follows_reply or text not in self._tally.questions]
        self._tally.questions.update(new)
        # The first question also precedes whatever was retrieved for it.
        position = 0 if self.turn is None else len(self.steps)
        start = self.steps[0].start if self.turn is None and self.steps else node.start
        self.steps[position:position] = [UserMessage(text, start=start, end=start) for text in new]

    def _add_hosted_calls(self, output: list[Entry], node: Node) -> list[Entry]:
        """Tools that the provider ran within this call. Returns what the model said after them."""
        cut = max((index + 1 for index, entry in enumerate(output) if entry.role == "tool"), default=0)
        for step in steps_in(output[:cut]):
            if isinstance(step, ToolCall):
                step.start, step.turn = node.start, self._number + 1
                self.steps.append(step)
        return output[cut:]
