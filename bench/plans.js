// The work to be timed: a plan's text, and its tasks as `{ id, text }`.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkPlan } from "../dist/index.js";
import { Skipped } from "./measure.js";
import { pathOf } from "./project.js";

const REAL_PLANS = pathOf("../../shared/plans");

/** Each task follows the one before it, or none. */
export function generatedPlan(count, { chained }) {
  const tasks = Array.from({ length: count }, (_, index) => ({
    id: String(index + 1),
    text: `## Task ${index + 1}: Add part ${index + 1}

Files: \`tasks/${index + 1}.txt\`
Depends on: ${chained && index > 0 ? index : "none"}

- [ ] Write a test for the part.
- [ ] Make it pass.
`,
  }));
  return { text: `# Parts\n\n${tasks.map(({ text }) => text).join("\n")}`, tasks, chained };
}

/** The plans whose true order is known, with their ticks cleared. `order` is the sequencer's answer. */
export function realPlans() {
  if (!existsSync(REAL_PLANS)) throw new Skipped("../shared/plans is absent");
  const key = JSON.parse(readFileSync(join(REAL_PLANS, "key.json"), "utf8"));
  return Promise.all(key.filter(({ mustPrecede }) => mustPrecede).map(readRealPlan));
}

async function readRealPlan({ file, mustPrecede }) {
  const text = readFileSync(join(REAL_PLANS, file), "utf8").replace(/^(\s*[-*] )\[x\]/gim, "$1[ ]");
  const { tasks } = await checkPlan({ text });
  const order = tasks.map(({ id, files }, index) => ({
    id,
    dependsOn: mustPrecede.filter(([, later]) => later === index + 1).map(([earlier]) => tasks[earlier - 1].id),
    files: [...files, `tasks/${id}.txt`],
  }));
  return { name: file.replace(/^.*\/|\.md$/g, ""), text, tasks, order, chained: true };
}
