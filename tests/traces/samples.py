"""The same small run in every accepted form: a question, one call of `forecast`, and an answer."""

import json

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tests.traces.builders import answers, asks, says, user

TRACE_ID = "5b8efff798038103d269b633813fc60c"
QUESTION, RESULT, ANSWER = "Will it rain in Tromsø?", "Showers, 4 °C", "Yes, showers."
ARGUMENTS = {"city": "Tromsø"}
OUTLINE = [QUESTION, ("forecast", ARGUMENTS, RESULT, None), ANSWER]
MESSAGES = [user(QUESTION), asks("forecast", **ARGUMENTS), answers(RESULT), says(ANSWER)]
EPOCH = 1_790_000_000

# Id, parent, name, kind, first second, last second, input, output.
_SPANS = [
    ("a0" * 8, None, "weather", "agent", 0, 4, QUESTION, ANSWER),
    ("a1" * 8, "a0" * 8, "chat", "llm", 0, 1, {"messages": MESSAGES[:1]}, MESSAGES[1]),
    ("a2" * 8, "a0" * 8, "forecast", "tool", 1, 2, ARGUMENTS, RESULT),
    ("a3" * 8, "a0" * 8, "chat", "llm", 2, 4, {"messages": MESSAGES[:3]}, MESSAGES[3]),
]


def _iso(second):
    return f"2026-09-21T14:13:{20 + second}Z"


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)


def _openinference(kind, given, output):
    return {"openinference.span.kind": kind.upper(), "input.value": _text(given), "output.value": _text(output)}


def _document(**body):
    return {"trace_id": TRACE_ID, "agent": "weather", "start": _iso(0), "end": _iso(4), **body}


OTLP_SPANS = [
    {
        "traceId": TRACE_ID,
        "spanId": span_id,
        "parentSpanId": parent or "",
        "name": name,
        "startTimeUnixNano": str((EPOCH + start) * 10**9),
        "endTimeUnixNano": str((EPOCH + end) * 10**9),
        "attributes": [
            {"key": key, "value": {"stringValue": value}} for key, value in _openinference(kind, given, output).items()
        ],
    }
    for span_id, parent, name, kind, start, end, given, output in _SPANS
]
OBSERVATIONS = [
    {
        "id": span_id,
        "traceId": TRACE_ID,
        "projectId": "p1",
        "parentObservationId": parent,
        "name": name,
        "type": {"llm": "GENERATION"}.get(kind, kind.upper()),
        "startTime": _iso(start),
        "endTime": _iso(end),
        "input": _text(given),
        "output": _text(output),
    }
    for span_id, parent, name, kind, start, end, given, output in _SPANS
]
LANGSMITH_RUNS = [
    {
        "id": span_id,
        "trace_id": TRACE_ID,
        "parent_run_ids": [parent] if parent else [],
        "name": name,
        "run_type": {"agent": "CHAIN"}.get(kind, kind.upper()),
        "start_time": _iso(start).removesuffix("Z"),
        "end_time": _iso(end).removesuffix("Z"),
        "inputs": given if isinstance(given, dict) else {"input": given},
        "outputs": output if isinstance(output, dict) else {"output": output},
    }
    for span_id, parent, name, kind, start, end, given, output in _SPANS
]
PHOENIX_SPANS = [
    {
        "context": {"trace_id": TRACE_ID, "span_id": span_id},
        "parent_id": parent,
        "name": name,
        "span_kind": kind.upper(),
        "start_time": _iso(start),
        "end_time": _iso(end),
        "status_code": "OK",
        "attributes": {"input.value": _text(given), "output.value": _text(output)},
    }
    for span_id, parent, name, kind, start, end, given, output in _SPANS
]


def otlp(spans=OTLP_SPANS):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def otlp_protobuf(spans=OTLP_SPANS):
    ids = {"traceId": "trace_id", "spanId": "span_id", "parentSpanId": "parent_span_id"}
    request = ParseDict(otlp([{key: span[key] for key in span.keys() - ids.keys()} for span in spans]), TracesData())
    for sent, span in zip(spans, request.resource_spans[0].scope_spans[0].spans, strict=True):
        for key, field in ids.items():
            setattr(span, field, bytes.fromhex(sent[key]))
    return request.SerializeToString()


DOCUMENTS = {
    "openai": _document(messages=MESSAGES),
    "anthropic": _document(
        messages=[
            user([{"type": "text", "text": QUESTION}]),
            says(
                [
                    {"type": "thinking", "thinking": "I should look it up."},
                    {"type": "tool_use", "id": "c1", "name": "forecast", "input": ARGUMENTS},
                ]
            ),
            user([{"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": RESULT}]}]),
            says([{"type": "text", "text": ANSWER}]),
        ]
    ),
    "responses": _document(
        input=[
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": QUESTION}]},
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "id": "f1", "call_id": "c1", "name": "forecast", "arguments": _text(ARGUMENTS)},
            {"type": "function_call_output", "call_id": "c1", "output": RESULT},
        ],
        output=[{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}],
    ),
    "steps": _document(
        steps=[
            {"kind": "user", "input": QUESTION},
            {"kind": "model", "duration_ms": 1000},
            {"kind": "tool", "name": "forecast", "input": ARGUMENTS, "output": RESULT, "duration_ms": 1000},
            {"kind": "model", "output": ANSWER, "duration_ms": 2000},
        ]
    ),
    "otlp": otlp(),
    "langfuse v2 page": {"data": OBSERVATIONS, "meta": {}},
    "langfuse v3 trace": {"id": TRACE_ID, "name": "weather", "observations": OBSERVATIONS},
    "langfuse download": {"trace": {"id": TRACE_ID}, "observations": OBSERVATIONS},
    "langfuse table": OBSERVATIONS,
    "langsmith v2 page": {"items": LANGSMITH_RUNS, "next_cursor": None},
    "langsmith v1 page": {"runs": LANGSMITH_RUNS, "cursors": {}},
    "langsmith batch": {"post": LANGSMITH_RUNS, "patch": []},
    "langsmith nested": LANGSMITH_RUNS[0] | {"child_runs": LANGSMITH_RUNS[1:]},
    "phoenix page": {"data": PHOENIX_SPANS, "next_cursor": None},
    "phoenix list": PHOENIX_SPANS,
}
