// What the agents in JavaScript share: an order that exists, and one whose look-up is refused.
import { openai } from "@ai-sdk/openai";
import { z } from "zod";

export const model = openai.chat("gpt-4o-mini");
export const instructions = "Look an order up before you answer.";
export const questions = ["Where is order ORD-1001?", "Where is order ORD-2002?"];
export const get_order = {
  description: "Look up an order.",
  inputSchema: z.object({ order_id: z.string() }),
  execute: async ({ order_id }) => {
    if (order_id === "ORD-1001") return { order_id, status: "shipped", tracking: "TRK-5520184" };
    throw new Error("403 Forbidden: the key lacks the scope orders:read");
  },
};
