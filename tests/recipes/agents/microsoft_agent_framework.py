# pip install agent-framework-core agent-framework-openai
import asyncio

import desk
from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient

for question in desk.QUESTIONS:
    client = OpenAIChatCompletionClient(model=desk.MODEL)
    agent = Agent(client=client, name=desk.NAME, instructions=desk.INSTRUCTIONS, tools=[desk.get_order])
    asyncio.run(agent.run(question))
