# pip install 'strands-agents[openai]'
import desk
from strands import Agent, tool
from strands.models.openai import OpenAIModel

for question in desk.QUESTIONS:
    model = OpenAIModel(model_id=desk.MODEL)
    Agent(model, name=desk.NAME, system_prompt=desk.INSTRUCTIONS, tools=[tool(desk.get_order)])(question)
