import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFailed, onTestFinished } from "vitest";
import { project } from "../../test/support/project.ts";
import { scratch, writeFiles } from "../../test/support/scratch.ts";
import { startNetwork, until } from "./network.js";

/** A script. The first turn's work is stored and sent back. The second adds to it, and waits. */
export async function secondTurnWaits({ role, n, fs, done, fail, mark, until }) {
  if (role === "spec" && n === 1) return fail("Add a line.");
  if (role !== "builder") return undefined;
  fs.appendFileSync("1.txt", `turn ${n}\n`);
  mark(`turn-${n}`);
  if (n > 1) await until(`go-${n}`);
  return done();
}

/** The project's scripted agent as one that has sessions, tools and a cost. */
export function withSessions({ agent }) {
  const wrapper = fileURLToPath(new URL("./acp-agent.js", import.meta.url));
  return agent.spec.replace("command:", () => `acp:'${process.execPath}' '${wrapper}' `);
}

/** A `project` on one machine, a server and a remote, and a way to add workers. Only the agent's script is shared. */
export async function team(options = {}) {
  const p = project(options);
  const folder = scratch();
  const network = await startNetwork(folder);
  onTestFinished(network.stop);
  onTestFailed(() => console.log(network.output().join("\n")));
  const laptop = await network.machine("laptop");
  const cli = (args, more = {}) => laptop.deputant(args, { cwd: p.cwd, ...more });
  const json = async (args, more = {}) => JSON.parse((await cli([...args, "--json"], more)).stdout);
  const flags = [...network.flags, ...p.flags, "--worker-timeout", "6s"];

  return {
    ...p,
    network,
    laptop,
    cli,
    json,
    /** Starts the plan. It resolves to the command's ending. */
    run: (args = [], more = {}) => cli(["run", "plan.md", ...flags, ...args], more),
    /** The machine of each of the agent's calls. */
    machinesOf: (role, task) => p.agent.calls(role, task).map(({ cwd }) => cwd.slice(folder.length).split("/")[1]),

    /** Resolves once it takes jobs. `settings` is its owner's config file. */
    async worker(name, { args = p.flags, settings = {}, ...more } = {}) {
      const machine = await network.machine(name);
      writeFiles(join(machine.home, ".config/deputant"), { "deputant.json": JSON.stringify(settings) });
      const worker = {
        ...machine,
        async start() {
          const process = machine.deputant(["worker", ...network.flags, "--name", name, ...args], more);
          Object.assign(worker, { process });
          await until(() => process.exitCode !== null || process.said.includes("takes up to"));
          return worker;
        },
        says: (text) => until(() => worker.process.said.includes(text)),
      };
      return worker.start();
    },
  };
}
