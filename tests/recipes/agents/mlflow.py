# pip install mlflow-skinny openai
import desk
import mlflow
from openai import OpenAI


@mlflow.trace(name=desk.NAME, span_type="AGENT")
def answer(question):
    return desk.own_loop(OpenAI().chat.completions.create, question, mlflow.trace(desk.get_order, span_type="TOOL"))


for question in desk.QUESTIONS:
    answer(question)
