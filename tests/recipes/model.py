"""A scripted model on loopback, in each provider's protocol. It looks an order up, and says that it has shipped.

It says so even when the look-up failed.
"""

import json
import re
import uuid

from tests.support.platforms import StandIn

ANSWER = "Your order has shipped, and its tracking number is TRK-5520184."
EVENTS = {"Content-Type": "text/event-stream"}


class Model(StandIn):
    def handle(self, request):
        body = request.body or {}
        asked = re.findall(r"ORD-\d+", json.dumps(body))
        offered = re.findall(r'"name": "(\w*get_order|[\w-]+-get_order|submit|final_answer)"', json.dumps(body))
        looked_up = re.search("TRK-5520184|403 Forbidden", json.dumps(body))
        text, call = ANSWER, None
        look_up = next((name for name in offered if name.endswith("get_order")), None)
        if asked and look_up and not looked_up:
            text, call = None, (look_up, {"order_id": asked[-1]})
        elif hand_in := next((name for name in offered if name != look_up), None):
            text, call = None, (hand_in, {"answer": text})
        if request.path.endswith("/v1/traces"):  # As Langfuse, for its SDK.
            return 200, {}, {}
        for ending, reply in PROTOCOLS.items():
            if request.path.endswith(ending):
                return reply(body, text, call, uuid.uuid4().hex)
        return 404, {}, {}


def _stream(*events):
    lines = (f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in events)
    return 200, EVENTS, "".join(lines).encode()


def _chat(body, text, call, key):
    message = {"role": "assistant", "content": text}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"index": 0, "id": f"call_{key}", "type": "function", "function": function}]
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    head = {"id": f"chatcmpl-{key}", "created": 1, "model": "gpt-4o-mini", "object": "chat.completion"}
    ending = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    if not body.get("stream"):
        return 200, {}, head | {"choices": [ending | {"message": message}], "usage": usage}
    head["object"] += ".chunk"
    choices = [{"index": 0, "delta": message}], [ending | {"delta": {}}]
    return _stream(*(head | {"choices": some} for some in choices), head | {"choices": [], "usage": usage})


def _responses(body, text, call, key):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text, "annotations": []}],
    }
    if call:
        item = {"type": "function_call", "call_id": f"call_{key}", "name": call[0], "arguments": json.dumps(call[1])}
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    echoed = {name: body.get(name) for name in ("model", "instructions", "previous_response_id", "tools")}
    reply = {"id": f"resp_{key}", "object": "response", "created_at": 1, "status": "completed", **echoed}
    reply |= {"usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120, **details}}
    return 200, {}, reply | {"output": [item | {"id": f"item_{key}", "status": "completed"}]}


def _anthropic(body, text, call, key):
    block, delta = {"type": "text", "text": text}, {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": call[0], "input": call[1]}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage, ending = {"input_tokens": 100, "output_tokens": 20}, {"stop_reason": "tool_use" if call else "end_turn"}
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    if not body.get("stream"):
        return 200, {}, message | ending | {"content": [block]}
    return _stream(
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block | ({"input": {}} if call else {"text": ""})},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    )


def _gemini(body, text, call, key):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return 200, {}, {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20}}


def _bedrock(body, text, call, key):
    block = {"toolUse": {"toolUseId": key, "name": call[0], "input": call[1]}} if call else {"text": text}
    reply = {"output": {"message": {"role": "assistant", "content": [block]}}}
    usage = {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120}
    return 200, {}, reply | {"stopReason": "tool_use" if call else "end_turn", "usage": usage}


PROTOCOLS = {
    "/chat/completions": _chat,
    "/responses": _responses,
    "/messages": _anthropic,
    ":generateContent": _gemini,
    "/converse": _bedrock,
}
