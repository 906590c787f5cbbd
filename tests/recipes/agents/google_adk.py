# pip install google-adk
import asyncio

import desk
from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner


async def main():
    agent = Agent(name="support_agent", model="gemini-2.5-flash", instruction=desk.INSTRUCTIONS, tools=[desk.get_order])
    for question in desk.QUESTIONS:
        await InMemoryRunner(agent).run_debug(question, session_id=question[-5:-1], quiet=True)


asyncio.run(main())
