# pip install openai
import json

import desk
from openai import OpenAI

tools = [{"type": "function", "parameters": desk.SCHEMA, **desk.TOOL}]
for question in desk.QUESTIONS:
    request = {"model": desk.MODEL, "instructions": desk.INSTRUCTIONS, "tools": tools}
    response = OpenAI().responses.create(input=question, **request)
    (call,) = response.output
    output = desk.get_order(**json.loads(call.arguments))
    result = {"type": "function_call_output", "call_id": call.call_id, "output": output}
    OpenAI().responses.create(input=[result], previous_response_id=response.id, **request)
