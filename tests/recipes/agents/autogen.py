# pip install autogen-agentchat 'autogen-ext[openai]'
import asyncio

import desk
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient

for question in desk.QUESTIONS:
    client = OpenAIChatCompletionClient(model=desk.MODEL)
    agent = AssistantAgent(
        "support_agent", client, tools=[desk.get_order], system_message=desk.INSTRUCTIONS, max_tool_iterations=5
    )
    asyncio.run(agent.run(task=question))
