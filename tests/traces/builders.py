"""Small spans and documents for the readers' tests."""

import json
from itertools import count

from analyzers.run import ModelTurn, ToolCall
from analyzers.traces import Span, build_run, load_runs

_ids = count(1)


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def asks(name, call_id="c1", **arguments):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def answers(text, call_id="c1"):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def span(name, start, end, *, parent=None, trace="t1", attributes=None, **fields):
    """`parent` is a span, or the id of one that never arrives."""
    parent_id = parent.span_id if isinstance(parent, Span) else parent or ""
    return Span(trace, f"s{next(_ids)}", parent_id, name, start, end, attributes=attributes or {}, **fields)


def agent(name, start, end, attributes=None, **fields):
    own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return span(f"invoke_agent {name}", start, end, attributes=own | (attributes or {}), **fields)


def model(start, end, given, output, *, name="chat", attributes=None, **fields):
    own = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 2}
    own["gen_ai.input.messages"] = json.dumps(given)
    if output:
        own["gen_ai.output.messages"] = json.dumps([output])
    return span(name, start, end, attributes=own | (attributes or {}), **fields)


def tool(name, start, end, arguments=None, result="ok", **fields):
    own = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    own["gen_ai.tool.call.arguments"] = json.dumps(arguments or {})
    if result is not None:
        own["gen_ai.tool.call.result"] = result
    return span(f"execute_tool {name}", start, end, attributes=own, **fields)


def run_of(*spans, quiet=True):
    return build_run(spans, quiet=quiet)


def load(document):
    (run,) = load_runs(json.dumps(document).encode())
    return run


def turns(run):
    return [step for step in run.steps if isinstance(step, ModelTurn)]


def calls(run):
    return [step for step in run.steps if isinstance(step, ToolCall)]


def outline(run):
    """What the run said and did, without the times."""
    return [
        (step.name, step.arguments, step.result, step.error) if isinstance(step, ToolCall) else step.text
        for step in run.steps
        if isinstance(step, ToolCall) or getattr(step, "text", "")
    ]
