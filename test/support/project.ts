import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished, vi } from "vitest";
import { runPlan } from "../../src/index.ts";
import { gitIn, scratch, scratchRepository, writeFiles } from "./scratch.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const AGENT = fileURLToPath(new URL("./scripted-agent.js", import.meta.url));

/** A plan whose task N claims `N.txt`. Each entry is a task's extra text; a task with no `Depends on:` has none. */
export function planOf(...tasks) {
  const section = (text, index) => {
    const fields = [
      /Files:/.test(text) ? "" : `Files: \`${index + 1}.txt\``,
      /Depends on:/.test(text) ? "" : "Depends on: none",
    ];
    return `## Task ${index + 1}: Step ${index + 1}\n\n${[...fields, text].filter(Boolean).join("\n")}\n\n- [ ] Do step ${index + 1}.\n`;
  };
  return `# A plan\n\nKeep it small.\n\n${tasks.map(section).join("\n")}`;
}

/**
 * A command agent that plays `script`. The function is sent to the agent's process as text, so it can use only its
 * argument: the turn (`role`, `task`, `n` for the nth call of that role and task, `prompt`, `data`) and the tools in
 * scripted-agent.js. It returns a result, or raw output as a string, or nothing for the usual good turn.
 */
export function scriptedAgent(script = () => undefined, data = {}) {
  const folder = scratch();
  const file = join(folder, "script.mjs");
  const play = (next, nextData = data) =>
    writeFiles(folder, { "script.mjs": `export default ${next};\nexport const data = ${JSON.stringify(nextData)};\n` });
  play(script);
  writeFiles(folder, { "calls.jsonl": "" });
  return {
    spec: `command:'${process.execPath}' '${AGENT}' '${file}'`,
    /** It has to be writable where the agent runs in the sandbox. */
    folder,
    /** Replaces the script for later turns. */
    play,
    calls: (role, task) =>
      readFileSync(join(folder, "calls.jsonl"), "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .filter((call) => (!role || call.role === role) && (task === undefined || call.task === task)),
    /** The test's side of the script's `mark` and `until`. */
    mark: (name) => writeFiles(folder, { [`mark-${name}`]: "" }),
    until: (name) => vi.waitUntil(() => existsSync(join(folder, `mark-${name}`)), { timeout: 60_000, interval: 10 }),
  };
}

/** A repository with a committed `plan.md`, a scripted agent, and ways to run one with the other. */
export function project({ plan = planOf(""), files = {}, script = undefined, data = {}, name = "project" } = {}) {
  const cwd = scratchRepository({ "README.md": "A project.\n", "plan.md": plan, ...files }, name);
  const agent = scriptedAgent(script, data);
  const stop = new AbortController();
  const options = { cwd, agent: agent.spec, sandbox: { enabled: false }, signal: stop.signal };
  const start = (more = {}) => runPlan({ path: "plan.md" }, { ...options, ...more });
  onTestFinished(() => stop.abort());

  return {
    cwd,
    agent,
    options,
    /** The flags that stand for `options`. */
    flags: ["--agent", agent.spec, "--no-sandbox"],
    start,
    /** Runs the plan through the library until it stops. */
    async run(more = {}) {
      const run = await start(more);
      return { run, ...(await run.result()) };
    },
    async resume(stopped, more = {}) {
      const run = await stopped.resume({ signal: stop.signal, ...more });
      return { run, ...(await run.result()) };
    },
    cli: (args, more = {}) =>
      execa(process.execPath, [CLI, ...args], {
        cwd,
        reject: false,
        stdin: "input" in more ? "pipe" : "ignore",
        cancelSignal: stop.signal,
        ...more,
      }),
    git: (...args) => gitIn(cwd, ...args),
    filesOn: (branch = "deputant/plan") => gitIn(cwd, "ls-tree", "-r", "--name-only", branch).split("\n"),
    read: (path, branch = "deputant/plan") => gitIn(cwd, "show", `${branch}:${path}`),
  };
}

export function statuses({ tasks }) {
  return Object.fromEntries(tasks.map(({ id, status }) => [id, status]));
}
