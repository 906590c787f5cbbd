# pip install openai
import desk
from openai import OpenAI

for question in desk.QUESTIONS:
    desk.own_loop(OpenAI().chat.completions.create, question)
