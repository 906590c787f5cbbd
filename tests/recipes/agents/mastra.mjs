// npm install @mastra/core @ai-sdk/openai zod
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { get_order, instructions, model, questions } from "./desk.mjs";

const tools = { get_order: createTool({ id: "get_order", ...get_order }) };
const agents = { desk: new Agent({ id: "support-agent", name: "support-agent", instructions, model, tools }) };
const mastra = new Mastra({ agents, observability });
for (const question of questions) await mastra.getAgent("desk").generate(question);
