import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { resolveAgent } from "../../src/worker/agents/registry.ts";
import { openSandbox } from "../../src/worker/sandbox/open.ts";
import { scratch, scratchRepository } from "../support/scratch.ts";

/** One agent's session in a repository with these files, driven as the engine drives it. */
export async function openSession(
  spec: string,
  { env = process.env, checkout = scratch(), files = {}, confined = true } = {},
) {
  const cwd = scratchRepository(files, "my project");
  const state = scratch();
  const home = join(state, "home");
  const extra = { hosts: [], readable: [], writable: [], env: [] };
  const hidden = [checkout, state, env.HOME];
  const sandbox = await openSandbox({ confined, owner: randomUUID(), cacheFolder: scratch(), hidden, extra });
  onTestFinished(() => sandbox.close());
  const agent = await resolveAgent(spec, { env, cwd: checkout });
  const session = randomUUID();
  let handle: string | undefined;

  /** `options` are fields of the `Turn`. */
  async function turn(prompt: string, { onEvent = (_event) => {}, ...options } = {}) {
    const events = [];
    const token = randomUUID();
    const variables = { DEPUTANT_ROLE: "builder", DEPUTANT_TASK: "1", DEPUTANT_SESSION: session, DEPUTANT_TURN: token };
    const given = {
      ...{ role: "builder", task: "1", session, resume: handle, token, prompt, cwd, home, confined, readOnly: false },
      spool: join(state, token),
      signal: new AbortController().signal,
      isComplete: () => false,
      emit(event) {
        if (event.type === "session") handle = event.handle;
        events.push(event);
        onEvent(event);
      },
      launch: ({ access, ...command }) =>
        sandbox.launch({
          ...{ cwd, home, readOnly: given.readOnly, signal: given.signal, ...command },
          access: { ...access, env: { ...access?.env, ...variables } },
        }),
      ...options,
    };
    const end = await agent.run(given);
    return {
      ...outcome(end, events),
      /** What a restarted engine would make of this turn. */
      async recover() {
        const replayed = [];
        const restarted = await resolveAgent(spec, { env, cwd: checkout });
        return outcome(await restarted.recover({ ...given, emit: (event) => replayed.push(event) }), replayed);
      },
    };
  }

  return { agent, cwd, home, turn };
}

function outcome(end, events) {
  return {
    end,
    events,
    usage: events.findLast((event) => event.type === "usage")?.usage,
    calls: events.filter((event) => event.type === "tool-start"),
  };
}
