"""A plain list of steps, for platforms that can only make an HTTP call."""

from itertools import pairwise, zip_longest
from typing import Any

from analyzers.run import Handoff, ModelTurn, Passage, Phase, Retrieval, Run, Step, ToolCall, UserMessage
from analyzers.traces.conversation import answer_from, instructions_in, is_answer_tool, question_in, with_handoffs
from analyzers.traces.dialects import named_steps
from analyzers.traces.dialects.reading import PhaseKind
from analyzers.traces.documents.header import canonical, error_of, run_from, times_of, validated
from analyzers.traces.documents.schema import PlainRun, PlainStep
from analyzers.traces.limits import BadInput
from analyzers.traces.messages import as_input, read_messages, text_of
from analyzers.traces.payloads import arguments_of, passages_of, result_of, tokens_of
from analyzers.traces.statuses import cut_off, ending_of_status
from analyzers.traces.values import as_dict, as_name, as_number, as_text, first

_PHASES: dict[str, PhaseKind] = {
    **named_steps.PHASES,
    "cached-answer": "cached-answer",
    "forced-answer": "forced-answer",
}
_KINDS: dict[str, str] = {
    **dict.fromkeys(("user", "human", "trigger"), "user"),
    **dict.fromkeys(("model", "llm", "generation", "chat", "assistant", "answer", "reply", "synthesis"), "model"),
    **dict.fromkeys(("tool", "tool_call", "function", "action"), "tool"),
    **dict.fromkeys(("retrieval", "retriever", "rag"), "retrieval"),
    **dict.fromkeys(("handoff", "hand-off", "hand_off"), "handoff"),
    **named_steps.KINDS,
    **{name: name for name in _PHASES},
}


def read_steps(record: dict[str, Any]) -> Run:
    fields = canonical(record)
    if "steps" not in fields and "spans" in fields:
        fields["steps"] = fields["spans"]
    for key in ("steps", "earlier"):
        if isinstance(fields.get(key), list):
            fields[key] = [_step_fields(step) if isinstance(step, dict) else step for step in fields[key]]
    plain = validated(fields, PlainRun)
    run = run_from(plain)
    run.earlier = _steps(plain.earlier, "earlier", None)
    run.steps = _steps(plain.steps, "steps", run.start or 0.0)
    if plain.exported:
        run.ending, run.error = ending_of_status(plain.status or ""), as_name(plain.error)
    else:
        _add_question(plain, run)
        _add_answer(plain, run)
        run.steps = with_handoffs(run.steps, {})
    run.spans = len(plain.steps) if plain.span_count is None else plain.span_count
    run.gaps, run.has_root, run.silent_seconds = plain.gaps, plain.has_root, plain.silent_seconds or 0
    return run


def _step_fields(step: dict[str, Any]) -> dict[str, Any]:
    fields = canonical(step)
    if tool := first(fields, "tool", "tool_name"):
        fields["kind"], fields["name"] = fields.get("kind", "tool"), tool
    if (score := first(fields, "score", "top_score")) is not None:
        fields.setdefault("scores", [score])
    if usage := as_dict(first(fields, "tokens", "usage")):
        fields = dict(zip(("input_tokens", "output_tokens"), tokens_of(usage), strict=True)) | fields
    return fields


def _steps(plain_steps: list[PlainStep], where: str, clock: float | None) -> list[Step]:
    """Steps that give only a duration are laid end to end, from `clock`."""
    steps: list[Step] = []
    undecided: set[int] = set()
    for index, plain in enumerate(plain_steps):
        start, end = times_of(plain, f"{where}[{index}].")
        if start is None and plain.duration_ms is not None and clock is not None:
            start, end = clock, clock + plain.duration_ms / 1000
        clock = clock if end is None else end
        for step in _read_step(plain, _kind(plain, f"{where}[{index}]")):
            step.start, step.end, step.sub_agent = start, end, plain.sub_agent or ""
            steps.append(step)
            if plain.calls_tools is None:
                undecided.add(id(step))
    for step, following in pairwise(step for step in steps if not isinstance(step, Phase)):
        if isinstance(step, ModelTurn) and id(step) in undecided:
            step.calls_tools = isinstance(following, (ToolCall, Handoff))
    return steps


def _kind(plain: PlainStep, where: str) -> str:
    given, name = (plain.kind or "").strip().lower(), (plain.name or "").lower()
    if name in ("synthesis.forced", "answer.cached"):
        return name
    for word in (given, given.partition(".")[0], name, name.partition(".")[0]):
        if word in _KINDS:
            return _KINDS[word]
    if not given and "." in name:
        return "other"  # One of a platform's own spans, sent along with those that we know.
    if given in ("other", "agent", "chain", "span"):
        return "other"
    raise BadInput(
        f"`{where}.kind` must be user, model, tool, handoff, retrieval, plan, cached-answer, forced-answer or other"
    )


def _read_step(plain: PlainStep, kind: str) -> list[Step]:
    if kind == "user":
        return [UserMessage(as_text(plain.output if plain.input is None else plain.input) or "")]
    if kind == "model":
        return [_turn(plain)]
    if kind == "tool" and is_answer_tool(plain.name or ""):
        return [ModelTurn(text=answer_from(arguments_of(plain.input)))]
    if kind == "tool":
        result, failed = result_of(plain.output)
        error = error_of(plain)
        error = "" if failed and error is None else error
        arguments, call_id = arguments_of(plain.input), as_name(plain.call_id)
        return [ToolCall(plain.name or "tool", arguments, result, error, call_id, plain.turn)]
    if kind == "handoff":
        return [Handoff(plain.name or "another agent", as_name(plain.source))]
    if kind == "retrieval":
        return [Retrieval(plain.name or "retrieval", as_text(plain.input), _passages(plain))]
    if kind == "other":
        return []
    phase = Phase(_PHASES[kind])
    return [phase, _turn(plain)] if plain.output is not None and phase.kind != "plan" else [phase]


def _turn(plain: PlainStep) -> ModelTurn:
    return ModelTurn(
        text=plain.output if isinstance(plain.output, str) else text_of(plain.output),
        calls_tools=bool(plain.calls_tools),
        input=as_input(read_messages(plain.input)) if isinstance(plain.input, list) else None,
        error=error_of(plain),
        model=plain.model or "",
        input_tokens=plain.input_tokens,
        output_tokens=plain.output_tokens,
        cost=plain.cost,
        has_stopped=plain.finish_reason is not None and not cut_off(plain.finish_reason),
        cut_off=cut_off(plain.finish_reason),
        first_token_seconds=None if plain.first_token_ms is None else plain.first_token_ms / 1000,
    )


def _passages(plain: PlainStep) -> list[Passage] | None:
    passages = passages_of(plain.output)
    if plain.scores is None:
        return passages
    pairs = zip_longest(passages or [], plain.scores)
    return [Passage(passage.text if passage else "", as_number(score)) for passage, score in pairs]


def _add_question(plain: PlainRun, run: Run) -> None:
    prompt = next((step.input for step in plain.steps if step.input and _kind(step, "") == "model"), None)
    messages = read_messages(prompt)
    if run.instructions is None:
        run.instructions = instructions_in(messages)
    is_missing = not any(isinstance(step, UserMessage) for step in run.steps)
    if is_missing and (question := as_text(plain.input) or question_in(messages)):
        run.steps.insert(0, UserMessage(question))


def _add_answer(plain: PlainRun, run: Run) -> None:
    answer = as_text(plain.output)
    if answer is None or (not answer and any(isinstance(step, ModelTurn) and step.text for step in run.steps)):
        return
    last = next((step for step in reversed(run.steps) if isinstance(step, (ModelTurn, ToolCall))), None)
    if isinstance(last, ModelTurn) and last.error is None:
        last.text = last.text or answer
    else:
        run.steps.append(ModelTurn(text=answer))
