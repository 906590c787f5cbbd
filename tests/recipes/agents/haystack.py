# pip install haystack-ai
import desk
from haystack.components.agents import Agent
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.tools import Tool

tools = [Tool(**desk.TOOL, parameters=desk.SCHEMA, function=desk.get_order)]
for question in desk.QUESTIONS:
    agent = Agent(chat_generator=OpenAIChatGenerator(model=desk.MODEL), tools=tools, system_prompt=desk.INSTRUCTIONS)
    agent.run(messages=[ChatMessage.from_user(question)])
