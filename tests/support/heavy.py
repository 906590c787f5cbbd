"""Runs of the size that coding and data agents make."""

import base64
import json
import random
import time

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from tests.support.traffic import GOODS, SECOND, TOWNS, agent_run, attribute


def with_result(seed, result, reply="The total is $48,211.90."):
    """A run whose one tool call gave this result."""
    spans = agent_run(seed, calls=1, agent="analyst")
    answer = json.dumps([{"role": "assistant", "parts": [{"type": "text", "content": reply}]}])
    for span, key, text in (spans[1], "gen_ai.tool.call.result", result), (spans[2], "gen_ai.output.messages", answer):
        next(pair for pair in span.attributes if pair.key == key).value.string_value = text
    return spans


def csv_of(size, seed=0):
    rng = random.Random(seed)
    rows = (
        f"{number},{rng.choice(TOWNS)},{rng.choice(GOODS)},{rng.randrange(1, 90)},{rng.randrange(100, 10**6) / 100}"
        for number in range(size // 35)
    )
    return "id,town,item,quantity,amount\n" + "\n".join(rows)


def access_log(size, seed=0):
    rng = random.Random(seed)
    return "\n".join(
        f'10.0.{n % 250}.7 - - [03/Mar/2026:10:00:11 +0000] "GET /items?page={n}&token={rng.randbytes(16).hex()}" 200'
        for n in range(size // 105)
    )


def long_run(seed, turns, image_bytes=0, *, bare=False, question="Find the last page.", call_ids=True, ago=0):
    """Yields spans, each model span with the whole history. A bare client has a trace for each, and no others."""
    rng = random.Random(seed)
    trace_id, root_id, began = rng.randbytes(16), rng.randbytes(8), time.time_ns() - (2 * turns + ago) * SECOND
    parts = [{"type": "text", "content": question}]
    if image_bytes:
        image = base64.b64encode(rng.randbytes(image_bytes * 3 // 4)).decode()
        parts.append({"type": "blob", "modality": "image", "mime_type": "image/png", "content": image})
    history = [json.dumps({"role": "user", "parts": parts})]

    def span(name, step, attributes):
        made = Span(trace_id=rng.randbytes(16) if bare else trace_id, span_id=rng.randbytes(8), name=name)
        made.parent_span_id = b"" if bare else root_id
        made.start_time_unix_nano, made.end_time_unix_nano = began + step * SECOND, began + step * SECOND + SECOND // 2
        made.attributes.extend(attribute(*pair) for pair in {"gen_ai.operation.name": name, **attributes}.items())
        return made

    for turn in range(turns):
        call_id = f"call_{rng.randbytes(8).hex() if call_ids else turn}"
        call = {"type": "tool_call", "id": call_id, "name": "read_page", "arguments": {"page": turn + 1}}
        part = call if turn < turns - 1 else {"type": "text", "content": "That was the last page."}
        said = json.dumps({"role": "assistant", "parts": [part]})
        yield span(
            "chat",
            2 * turn,
            {"gen_ai.input.messages": f"[{', '.join(history)}]", "gen_ai.output.messages": f"[{said}]"},
        )
        result = " ".join(f"{rng.choice(TOWNS)} {rng.choice(GOODS)} {rng.randrange(10**6)}" for _ in range(40))
        if part is call and not bare:
            tool = {
                "name": "read_page",
                "call.id": call_id,
                "call.arguments": json.dumps(call["arguments"]),
                "call.result": result,
            }
            yield span("execute_tool", 2 * turn + 1, {f"gen_ai.tool.{key}": value for key, value in tool.items()})
        answer = {"type": "tool_call_response", "id": call_id, "response": result}
        history += said, json.dumps({"role": "tool", "parts": [answer]})
    if not bare:
        root = span("invoke_agent", 0, {"gen_ai.agent.name": "reader"})
        root.span_id, root.parent_span_id, root.end_time_unix_nano = root_id, b"", began + 2 * turns * SECOND
        yield root
