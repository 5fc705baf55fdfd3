import { once } from "node:events";
import { ALL_CAPABILITIES } from "../../src/worker/agents/agent.ts";
import { project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";

/**
 * An agent with sessions, tool events and usage that runs in the test's own process. `script` gets the turn, `n` for
 * the nth call of that role and task, and the tools below. It returns how the turn ends, or nothing for a good turn.
 */
export function inProcessAgent(script = () => undefined) {
  const turns = [];
  const calls = (role, task) => turns.filter((turn) => turn.role === role && (!task || turn.task === task));
  const run = async (turn) => {
    turns.push(turn);
    const { role, task, emit, signal } = turn;
    const n = calls(role, task).length;
    const block = (result) => `\`\`\`json\n${JSON.stringify({ turn: turn.token, ...result })}\n\`\`\``;
    let ids = 0;
    const tools = {
      block,
      says: (result) => ({ kind: "finished", text: block(result) }),
      write: (files) => writeFiles(turn.cwd, files),
      use: (usage) => emit({ type: "usage", usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...usage } }),
      call: ({ failed = false, output = "", ...start } = {}) => {
        const id = String(++ids);
        emit({ type: "tool-start", id, name: "Bash", kind: "shell", input: `step ${id}`, ...start });
        emit({ type: "tool-end", id, failed, output });
      },
      hang: async (text = "") => {
        if (!signal.aborted) await once(signal, "abort");
        return { kind: "stopped", text };
      },
    };
    emit({ type: "session", handle: `handle-${turn.session}` });
    const end = await script({ ...turn, n, ...tools });
    if (end) return end;
    if (role === "coordinator") return tools.says({ escalate: "The plan does not say." });
    if (role !== "builder") {
      return tools.says({ verdict: "pass", evidence: [{ file: `${task || 1}.txt`, line: 1, note: "Read." }] });
    }
    tools.write({ [`${task}.txt`]: `Task ${task}, turn ${n}\n` });
    return tools.says({ status: "done", summary: "Built." });
  };
  return { capabilities: ALL_CAPABILITIES, run, calls };
}

/** Like `project`, with such an agent in every role. */
export function projectWith(script, { plan, files, others = {} } = {}) {
  const p = project({ plan, files });
  const agent = inProcessAgent(script);
  const customAgents = { fake: agent, ...others };
  return {
    ...p,
    calls: agent.calls,
    start: (more) => p.start({ agent: "fake", customAgents, ...more }),
    run: (more) => p.run({ agent: "fake", customAgents, ...more }),
    resume: (run, more) => p.resume(run, { customAgents, ...more }),
  };
}

export function rejection(message = "Not yet.") {
  return { verdict: "fail", findings: [{ severity: "important", file: "1.txt", line: 1, message }] };
}
