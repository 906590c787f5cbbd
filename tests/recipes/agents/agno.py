# pip install agno openai
import desk
from agno.agent import Agent
from agno.models.openai import OpenAIChat

for question in desk.QUESTIONS:
    model = OpenAIChat(id=desk.MODEL)
    Agent(name=desk.NAME, model=model, instructions=desk.INSTRUCTIONS, tools=[desk.get_order], telemetry=False).run(
        question
    )
