# pip install llama-index-core llama-index-llms-openai
import asyncio

import desk
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI


async def main():
    for question in desk.QUESTIONS:
        await FunctionAgent(tools=[desk.get_order], llm=OpenAI(desk.MODEL), system_prompt=desk.INSTRUCTIONS).run(
            question
        )


asyncio.run(main())
