"""Made-up agent runs as an OpenTelemetry exporter would send them, for tests and benchmarks."""

import base64
import json
import random
import time

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

SECOND = 10**9
DENIED = "403 Forbidden: the token lacks the scope ledger:read"
TOWNS = ["Aarhus", "Bilbao", "Cork", "Dresden", "Espoo", "Faro", "Ghent", "Haifa", "Izmir", "Jena", "Kyoto", "Lyon"]
GOODS = ["steel brackets", "copper wire", "oak boards", "glass panes", "rubber seals", "ball bearings", "paint"]


def agent_run(seed, *, calls=2, looping=False, agent="ledger-agent", tool="fetch_invoice", lines=2, question=None):
    """The spans of one run, the root last. A healthy one reads `calls` invoices; a looping one is refused each time."""
    rng = random.Random(seed)
    trace_id, root_id = rng.randbytes(16), rng.randbytes(8)
    began = time.time_ns() - (calls + 1) * SECOND // 5
    invoices = [f"INV-{number}" for number in rng.sample(range(100_000, 999_999), calls)]
    if looping:
        invoices = invoices[:1] * calls
    asked = _said("user", question or f"What do we owe on {', '.join(dict.fromkeys(invoices))}?")
    spans = []

    def add(operation, attributes, error=None):
        start = began + len(spans) * SECOND // 10
        named = {"gen_ai.operation.name": operation, "gen_ai.agent.name": agent} | attributes
        span = Span(trace_id=trace_id, span_id=rng.randbytes(8), parent_span_id=root_id, name=operation)
        span.start_time_unix_nano, span.end_time_unix_nano = start, start + SECOND // 11
        span.attributes.extend(attribute(key, value) for key, value in named.items())
        if error:
            span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=error))
        spans.append(span)

    def model(part):
        content = {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [part]}])}
        if not spans:
            content["gen_ai.input.messages"] = json.dumps([_said("system", "Answer from the ledger."), asked])
        add("chat", content | {"gen_ai.usage.input_tokens": 400 + len(spans), "gen_ai.usage.output_tokens": 30})

    record = {}
    for invoice in invoices:
        call_id, arguments = f"call_{rng.randbytes(6).hex()}", json.dumps({"invoice": invoice})
        model({"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments})
        record = _invoice(rng, invoice, lines)
        call = {"gen_ai.tool.name": tool, "gen_ai.tool.call.id": call_id, "gen_ai.tool.call.arguments": arguments}
        if looping:
            add("execute_tool", call, DENIED)
        else:
            add("execute_tool", call | {"gen_ai.tool.call.result": json.dumps(record)})
    if not looping:
        model({"type": "text", "content": f"The last one, {record['invoice']}, comes to ${record['total']:.2f}."})
    add("invoke_agent", {}, "Exceeded the maximum number of steps" if looping else None)
    root = spans[-1]
    root.span_id, root.parent_span_id, root.start_time_unix_nano = root_id, b"", began
    return spans


def trace_id_of(spans):
    return spans[0].trace_id.hex()


def as_protobuf(spans):
    request = ExportTraceServiceRequest()
    resource = request.resource_spans.add()
    resource.resource.attributes.append(attribute("service.name", "books"))
    resource.scope_spans.add().spans.extend(spans)
    return request.SerializeToString()


def to_json(protobuf):
    document = MessageToDict(ExportTraceServiceRequest.FromString(protobuf), use_integers_for_enums=True)
    for resource in document["resourceSpans"]:
        for span in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
            for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                span[key] = base64.b64decode(span[key]).hex()
    return json.dumps(document).encode()


def _invoice(rng, invoice, lines):
    items = [
        {"sku": f"K{rng.randrange(10**6)}", "item": rng.choice(GOODS), "to": rng.choice(TOWNS), "price": price / 100}
        for price in rng.sample(range(100, 90_000), lines)
    ]
    return {"invoice": invoice, "total": round(sum(item["price"] for item in items), 2), "lines": items}


def _said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def attribute(key, value):
    return KeyValue(
        key=key, value=AnyValue(int_value=value) if isinstance(value, int) else AnyValue(string_value=value)
    )
