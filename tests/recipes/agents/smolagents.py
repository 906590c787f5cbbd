# pip install 'smolagents[openai]'
import desk
from smolagents import OpenAIModel, ToolCallingAgent, tool

for question in desk.QUESTIONS:
    ToolCallingAgent([tool(desk.get_order)], OpenAIModel(desk.MODEL), name="support_agent").run(question)
