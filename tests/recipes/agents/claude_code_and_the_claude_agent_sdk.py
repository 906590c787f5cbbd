# pip install claude-agent-sdk
import asyncio

import desk
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, create_sdk_mcp_server, tool


@tool(**desk.TOOL, input_schema=desk.SCHEMA)
async def get_order(arguments):
    return {"content": [{"type": "text", "text": desk.get_order(**arguments)}]}


async def ask(question):
    servers = {"shop": create_sdk_mcp_server("shop", tools=[get_order])}
    options = ClaudeAgentOptions(
        system_prompt=desk.INSTRUCTIONS, tools=[], mcp_servers=servers, allowed_tools=["mcp__shop__get_order"]
    )
    async with ClaudeSDKClient(options) as client:
        await client.query(question)
        async for _ in client.receive_response():
            pass


for question in desk.QUESTIONS:
    asyncio.run(ask(question))
