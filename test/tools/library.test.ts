import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, test } from "vitest";
import { agentTools } from "../../src/index.ts";
import { project } from "../support/project.ts";

test("the tools drop into an ai SDK loop, and the model is told the final text or the refusal", async () => {
  const { options } = project({ script: () => "Forty-two." });
  const call = (prompt) => ({
    type: "tool-call",
    toolCallId: `call${prompt}`,
    toolName: "Delegate",
    input: JSON.stringify({ description: "Count", prompt }),
  });
  const replies = [[call("Count."), call("")], [{ type: "text", text: "Done." }]];
  const usage = { inputTokens: {}, outputTokens: {} };
  const model = new MockLanguageModelV3({
    doGenerate: async () => ({ content: replies.shift(), finishReason: { unified: "stop" }, usage, warnings: [] }),
  });
  await generateText({ model, tools: await agentTools(options), stopWhen: stepCountIs(2), prompt: "Go." });

  const { tools, prompt } = model.doGenerateCalls[1];
  expect(tools).toHaveLength(12);
  expect(prompt.at(-1).content.map(({ output }) => output)).toEqual(
    expect.arrayContaining([
      { type: "text", value: "Forty-two." },
      { type: "error-text", value: expect.stringContaining("empty") },
    ]),
  );
});
