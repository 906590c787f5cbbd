# pip install anthropic
import desk
from anthropic import Anthropic

request = {"model": "claude", "max_tokens": 99, "system": desk.INSTRUCTIONS}
request["tools"] = [desk.TOOL | {"input_schema": desk.SCHEMA}]
for question in desk.QUESTIONS:
    messages = [{"role": "user", "content": question}]
    (call,) = Anthropic().messages.create(messages=messages, **request).content
    result = {"type": "tool_result", "tool_use_id": call.id, "content": desk.get_order(**call.input)}
    messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    Anthropic().messages.create(messages=messages, **request)
