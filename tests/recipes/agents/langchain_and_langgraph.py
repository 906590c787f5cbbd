# pip install langchain langchain-openai
import desk
from langchain.agents import create_agent

agent = create_agent(f"openai:{desk.MODEL}", [desk.get_order], system_prompt=desk.INSTRUCTIONS, name=desk.NAME)
for question in desk.QUESTIONS:
    agent.invoke({"messages": [{"role": "user", "content": question}]})
