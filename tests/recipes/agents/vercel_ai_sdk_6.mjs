// npm install ai@6 @ai-sdk/openai@3 zod
import { generateText, stepCountIs } from "ai";
import { get_order, instructions as system, model, questions } from "./desk.mjs";

for (const prompt of questions) {
  await generateText({ model, system, prompt, tools: { get_order }, stopWhen: stepCountIs(5), experimental_telemetry });
}
