# pip install langfuse openai
import os

import desk
from langfuse import Langfuse, observe
from langfuse.openai import OpenAI

Langfuse(public_key="scripted", secret_key="scripted", base_url=os.environ["OPENAI_BASE_URL"])


@observe(name=desk.NAME, as_type="agent")
def answer(question):
    return desk.own_loop(OpenAI().chat.completions.create, question, observe(as_type="tool")(desk.get_order))


for question in desk.QUESTIONS:
    answer(question)
