"""What the agents in Python share: an order that exists, and one whose look-up is refused."""

import json

NAME = "support-agent"
MODEL = "gpt-4o-mini"
INSTRUCTIONS = "Look an order up before you answer."
QUESTIONS = ["Where is order ORD-1001?", "Where is order ORD-2002?"]
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOL = {"name": "get_order", "description": "Look up an order."}


def get_order(order_id: str) -> str:
    """Look up an order.

    Args:
        order_id: The order's id.
    """
    if order_id == "ORD-1001":
        return json.dumps({"order_id": order_id, "status": "shipped", "tracking": "TRK-5520184"})
    return json.dumps({"error": "403 Forbidden: the key lacks the scope orders:read"})


def own_loop(complete, question, look_up=get_order):
    """Around a function like OpenAI's `chat.completions.create`."""
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]
    tools = [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}]
    while (message := complete(model=MODEL, messages=list(messages), tools=tools).choices[0].message).tool_calls:
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            result = look_up(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return message.content
