// Makes the command in its arguments an ACP agent, which has sessions, and reports a tool call and $1 as each turn starts.
import { exec } from "node:child_process";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const sessionId = "session";
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (update) => send({ method: "session/update", params: { sessionId, update } });
let child;

const requests = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  "session/new": () => ({ sessionId }),
  "session/load": () => ({}),
  "session/cancel": () => child?.kill(),
  "session/prompt": ({ prompt }) =>
    new Promise((resolve) => {
      // The protocol reports what the whole session has cost.
      const spent = join(process.env.HOME, "spent");
      appendFileSync(spent, "$");
      const total = statSync(spent).size;
      update({ sessionUpdate: "usage_update", used: 1, size: 100, cost: { amount: total, currency: "USD" } });
      const title = `Build with ${process.env.SERVICE_TOKEN ?? "no token"}`;
      update({ sessionUpdate: "tool_call", toolCallId: "1", title, kind: "execute", status: "in_progress" });
      const command = process.argv.slice(2).map((word) => `'${word}'`);
      child = exec(`exec ${command.join(" ")}`, (error, text) => {
        update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
        resolve({ stopReason: error ? "cancelled" : "end_turn" });
      });
      child.stdin.end(prompt[0].text);
    }),
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = await requests[method]?.(params);
  if (id !== undefined) send({ id, result });
});
