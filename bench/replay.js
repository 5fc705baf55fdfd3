// A real repository as the benchmark's input. Its last three commits are made again: two as a plan, one as an amendment.
import { join, resolve } from "node:path";
import { isInherited } from "../dist/worker/sandbox/keeper/environment.js";
import { costOf } from "./cost.js";
import { deputant } from "./deputant.js";
import { createHome, pathOf, writeFiles } from "./project.js";

const COMMITS = ["HEAD~2", "HEAD~1", "HEAD"];

/** A clone whose main branch stands before those commits, with their plan. */
export async function replayOf(folder) {
  // Installs need the caller's toolchains, registries and certificates.
  const project = createHome(Object.fromEntries(Object.entries(process.env).filter(([name]) => isInherited(name))));
  const git = async (...args) => (await project.run("git", args)).stdout;
  await git("clone", "-q", "--no-tags", resolve(folder), ".");
  await git("remote", "remove", "origin");

  const commits = [];
  for (const commit of COMMITS) {
    const diff = ["diff", "--no-renames", `${commit}~`, commit];
    const { stdout } = await project.run("git", [...diff, "--binary"], {
      encoding: "base64",
      stripFinalNewline: false,
    });
    commits.push({ patch: stdout, files: (await git(...diff, "--name-only", "-z")).split("\0").filter(Boolean) });
  }
  await git("checkout", "-qB", "main", `${COMMITS[0]}~`);
  const task = (id) => `## Task ${id}: Make change ${id}\n\nDepends on: ${id - 1 || "none"}\n\n- [ ] Make it.\n`;
  writeFiles(project.cwd, { "plan.md": [1, 2].map(task).join("\n") });
  await project.run("sh", ["-c", "git add -f plan.md && git commit -qm Plan"]);
  writeFiles(project.root, { "commits.json": JSON.stringify(commits) });
  return { ...project, agent: `command:node '${pathOf("replay-agent.mjs")}' '${join(project.root, "commits.json")}'` };
}

/** What the commands that deputant detects cost without it. */
export async function costsByHand(project) {
  const { commands } = JSON.parse((await deputant(project, ["check", "plan.md", "--json"])).stdout);
  const env = { ...project.env, CI: "1" };
  const cost = (list) =>
    costOf(project, () => project.run("sh", ["-ec", list.map((each) => `(${each})`).join("\n")], { env }));
  return { install: await cost(commands.setup), suite: await cost(commands.test) };
}
