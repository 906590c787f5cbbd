"""One span as one step."""

from analyzers.run import ModelTurn, Retrieval, ToolCall
from analyzers.traces.assembly.content import LazyInput, error_of, finish_reason_of, recovered_output
from analyzers.traces.assembly.tree import Node
from analyzers.traces.dialects.reading import resolve
from analyzers.traces.endings import cut_off
from analyzers.traces.messages import Entry
from analyzers.traces.payloads import arguments_of, passages_of, result_of, tokens_in
from analyzers.traces.values import as_count, as_dict, as_name, as_number, as_text, first, shown


def asks_for_tools(finish_reason: object) -> bool:
    return isinstance(finish_reason, str) and finish_reason.lower().startswith(("tool", "function"))


def name_of(node: Node) -> str:
    return as_name(node.reading.name) or node.span.name.removeprefix("execute_tool ") or "tool"


def turn_of(
    node: Node, output: list[Entry], text: str | None, calls_tools: bool, error: str | None, given: LazyInput | None
) -> ModelTurn:
    reading = node.reading
    input_tokens, output_tokens = _tokens(node, output)
    return ModelTurn(
        text=None if error is not None and not text else text,
        calls_tools=calls_tools,
        input=given,
        error=error,
        model=as_name(reading.model),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=_amount(reading.cost),
        first_token_seconds=_amount(reading.first_token_seconds),
        cut_off=None if calls_tools else cut_off(finish_reason_of(reading)),
        start=node.start,
        end=node.end,
    )


def call_of(node: Node) -> ToolCall:
    reading = node.reading
    result, failed = result_of(resolve(reading.output))
    error = error_of(node)
    return ToolCall(
        name=name_of(node),
        arguments=arguments_of(shown(resolve(reading.input))),
        result=shown(result),
        error="" if failed and error is None else error,
        call_id=as_name(reading.call_id),
        start=node.start,
        end=node.end,
    )


def retrieval_of(node: Node) -> Retrieval:
    given = arguments_of(resolve(node.reading.input))
    query = first(as_dict(given), "query", "input", "question") or given
    passages = passages_of(resolve(node.reading.output))
    return Retrieval(name_of(node), as_text(query), passages, start=node.start, end=node.end)


def _tokens(node: Node, output: list[Entry]) -> tuple[int | None, int | None]:
    """From the attributes or, where they lack the counts, from the response."""
    tokens = as_count(node.reading.input_tokens), as_count(node.reading.output_tokens)
    if None not in tokens:
        return tokens
    messages = [entry.message for entry in (*output[-1:], *recovered_output(node))]
    counted = map(tokens_in, (resolve(node.reading.output), *messages))
    return next((pair for pair in counted if None not in pair), tokens)


def _amount(value: object) -> float | None:
    number = as_number(value)
    return number if number is not None and 0 <= number < 1e9 else None
