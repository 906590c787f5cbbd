# pip install 'pydantic-ai-slim[openai]'
import desk
from pydantic_ai import Agent

agent = Agent(f"openai-chat:{desk.MODEL}", name=desk.NAME, instructions=desk.INSTRUCTIONS, tools=[desk.get_order])
for question in desk.QUESTIONS:
    agent.run_sync(question)
