# pip install google-genai
import desk
from google import genai

client = genai.Client()
for question in desk.QUESTIONS:
    config = {"system_instruction": desk.INSTRUCTIONS, "tools": [desk.get_order]}
    client.models.generate_content(model="gemini-2.5-flash", contents=question, config=config)
