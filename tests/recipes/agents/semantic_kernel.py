# pip install semantic-kernel
import asyncio

import desk
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import kernel_function


class Orders:
    get_order = staticmethod(kernel_function(desk.get_order))


for question in desk.QUESTIONS:
    service = OpenAIChatCompletion(ai_model_id=desk.MODEL)
    agent = ChatCompletionAgent(service=service, name=desk.NAME, instructions=desk.INSTRUCTIONS, plugins=[Orders()])
    asyncio.run(agent.get_response(question))
