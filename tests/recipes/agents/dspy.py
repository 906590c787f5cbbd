# pip install dspy
import os

import desk
import dspy

model = dspy.LM(f"openai/{desk.MODEL}", api_base=os.environ["OPENAI_BASE_URL"], cache=False)
dspy.configure(lm=model)
for question in desk.QUESTIONS:
    dspy.ReAct(dspy.Signature("question -> answer", desk.INSTRUCTIONS), tools=[desk.get_order])(question=question)
