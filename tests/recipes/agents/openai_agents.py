# pip install openai-agents
import desk
from agents import Agent, Runner, function_tool

agent = Agent(desk.NAME, instructions=desk.INSTRUCTIONS, model=desk.MODEL, tools=[function_tool(desk.get_order)])
for question in desk.QUESTIONS:
    Runner.run_sync(agent, question)
