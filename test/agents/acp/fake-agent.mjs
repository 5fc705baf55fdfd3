// An ACP agent without a model. Each prompt is a JSON list of things to do. Like Gemini CLI, it outlives its input.
// It writes the wire format by hand, so the adapter is tested against the protocol and not against the SDK's other half.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const sessionId = "session-1";
const history = join(process.env.HOME, "history");
const waiting = new Map();
let opened;
setInterval(() => {}, 60_000);

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (update) => send({ method: "session/update", params: { sessionId, update } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const answerTo = (key) => new Promise((resolve) => waiting.set(key, resolve));

const requests = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: !process.argv.includes("--forgetful") } }),
  "session/new"(params) {
    opened = params;
    return { sessionId };
  },
  "session/load"(params) {
    if (params.sessionId !== sessionId || !existsSync(history)) throw { code: -32002, message: "No such session" };
    update({ sessionUpdate: "tool_call", toolCallId: "old", title: "An old call", status: "completed" });
    say(readFileSync(history, "utf8"));
    return {};
  },
  async "session/prompt"({ prompt }) {
    for (const step of JSON.parse(prompt[0].text)) {
      if (step.say) {
        appendFileSync(history, step.say);
        say(step.say);
      }
      if (step.report) say(JSON.stringify({ pid: process.pid, opened, prompt }));
      if (step.update) update(step.update);
      if (step.print) console.log(step.print);
      if (step.ask) say(await permission(step.ask));
      if (step.error) throw step.error;
      if (step.respond) return step.respond;
      if (step.hang) await new Promise(() => {});
      if (step.awaitCancel) return answerTo("session/cancel").then(() => ({ stopReason: "cancelled" }));
      if (step.crash) {
        console.error(step.crash);
        process.exit(3);
      }
    }
    return { stopReason: "end_turn" };
  },
};

async function permission(kind) {
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  send({
    id: kind,
    method: "session/request_permission",
    params: { sessionId, options, toolCall: { toolCallId: kind, kind } },
  });
  return `${kind}:${(await answerTo(kind)).outcome.optionId} `;
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!requests[method]) return waiting.get(method ?? id)?.(result);
  try {
    send({ id, result: await requests[method](params) });
  } catch (error) {
    send({ id, error });
  }
});
