"""The spans around an agent's steps, whose input and output fill in what the steps' own spans lack."""

from analyzers.run import Ending, ModelTurn, Phase, Run, ToolCall, UserMessage
from analyzers.traces import conversation
from analyzers.traces.assembly.content import input_of, output_of
from analyzers.traces.assembly.timeline import Round
from analyzers.traces.assembly.tree import STEP_KINDS, Node
from analyzers.traces.dialects.reading import resolve
from analyzers.traces.messages import ChatMessage, text_of
from analyzers.traces.payloads import arguments_of, tools_of
from analyzers.traces.values import as_dict, as_text, first


def enclosing_of(own: list[Node], steps: list[Node], roots: list[Node]) -> list[Node]:
    """The root and agent spans around the main agent's last step, outermost first."""
    around = reversed(list(steps[-1].lineage())) if steps else own
    wrappers = dict.fromkeys(root for root in roots if root.kind not in STEP_KINDS)
    enclosing = [node for node in around if node.kind == "agent" or node in wrappers] or list(wrappers)
    if steps and steps[-1].reading.hands_to:  # The agent that took over was stopped before its first step.
        enclosing += [node for node in own if node.kind == "agent" and (node.start or 0) >= (steps[-1].start or 0)]
    return enclosing


def fill_from_enclosing(run: Run, last: Round, enclosing: list[Node]) -> None:
    for node in reversed(enclosing):
        if run.tools is None:
            run.tools = tools_of(resolve(node.reading.tools))
    if run.tools:
        run.tools = [tool for tool in run.tools if not conversation.is_answer_tool(tool.name)]
    if last.turn is None and not last.calls and _read_conversation(run, enclosing):
        return
    if not any(isinstance(step, UserMessage) for step in run.steps):
        _add_question(run, enclosing)
    instructions = (text_of(resolve(node.reading.instructions)) for node in enclosing)
    run.instructions = run.instructions or next(filter(None, instructions), None)
    if run.ending is Ending.FINISHED:
        _add_answer(run, last.turn, enclosing)


def _read_conversation(run: Run, enclosing: list[Node]) -> bool:
    """A LangSmith webhook sends only the root, but LangGraph's output is the whole conversation."""
    for node in enclosing:
        messages = output_of(node.reading)
        question = conversation.latest_question(messages)
        if question.stop:
            run.earlier, run.steps = (
                conversation.steps_in(messages[: question.start]),
                conversation.steps_in(messages[question.start :]),
            )
            run.instructions = conversation.instructions_in(messages)
            run.gaps += conversation.message_gaps(messages)
            return True
    return False


def _add_question(run: Run, enclosing: list[Node]) -> None:
    for node in enclosing:
        messages = input_of(node.reading) or _arguments_as_question(node)
        if asked := conversation.question_in(messages):
            run.steps.insert(0, UserMessage(asked, start=node.start, end=node.start))
            run.instructions = run.instructions or conversation.instructions_in(messages)
            run.gaps += conversation.message_gaps(messages)
            return


def _arguments_as_question(node: Node) -> list[ChatMessage]:
    arguments = arguments_of(resolve(node.reading.input))
    return [ChatMessage("user", as_text(first(as_dict(arguments), "task", "question", "query") or arguments or None))]


def _add_answer(run: Run, turn: ModelTurn | None, enclosing: list[Node]) -> None:
    if turn and (turn.text is not None or turn.calls_tools):
        return
    outputs = (output_of(node.reading) for node in reversed(enclosing))
    answer = next((out[-1].text for out in outputs if out and out[-1].role == "assistant" and out[-1].text), None)
    if turn:
        turn.text = answer
    elif run.tools or any(isinstance(step, (ToolCall, Phase)) for step in run.steps):
        if answer:
            run.steps.append(ModelTurn(text=answer))
        else:
            run.gaps.append("the trace has no model spans and no answer")
    else:  # Its steps were not sent, and without them any answer would look made up.
        run.gaps.append("the trace has no model or tool spans, so the answer cannot be compared with them")
