# pip install crewai
import desk
from crewai import Agent, Crew, Task
from crewai.tools import tool

for question in desk.QUESTIONS:
    agent = Agent(
        role="clerk", goal="Answer.", backstory=desk.INSTRUCTIONS, tools=[tool(desk.get_order)], llm=desk.MODEL
    )
    task = Task(description=question, expected_output="An answer.", agent=agent)
    Crew(name=desk.NAME, agents=[agent], tasks=[task]).kickoff()
