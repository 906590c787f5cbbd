// npm install ai@7 @ai-sdk/openai@4 zod
import { generateText, stepCountIs } from "ai";
import { get_order, instructions, model, questions } from "./desk.mjs";

for (const prompt of questions) {
  await generateText({ model, instructions, prompt, tools: { get_order }, stopWhen: stepCountIs(5), telemetry });
}
