// The engine's own words in the prompts that it really sent.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { deputant, flagsFor, folderOf, projectWith, turnsOf } from "../deputant.js";
import { target } from "../format.js";
import { install } from "../install.js";
import { writeFiles } from "../project.js";

const LIMIT = 700;
const TASKS = [1, 2].map((id) => `## Task ${id}: Add a part\n\n- [ ] Do it.`);
/** Four rejections take the first task through fixes, re-reviews, the coordinator and a replacement builder. */
const REJECTS = ["spec:1:1", "quality:1:2", "spec:1:3", "spec:1:4"];
const COMMANDS = [["run", "plan.md"], ["implement", "brief.md"], ["plan", "A goal"], ["delegate", "A job"], ["review"]];

export async function* prompts() {
  const tokenizer = createRequire(import.meta.url)(await install("js-tiktoken", "1")).getEncoding("o200k_base");
  const count = (text) => tokenizer.encode(text).length;
  const plan = { text: TASKS.join("\n\n") };
  const project = await projectWith(plan, { rejects: REJECTS, files: { "brief.md": "A brief" } });
  writeFiles(project.cwd, { "tasks/0.txt": "A change to review.\n" });

  const byRole = new Map();
  for (const args of COMMANDS) {
    await deputant(project, [...args, ...flagsFor(project)]);
    const [{ id }] = JSON.parse((await deputant(project, ["list", "--json"])).stdout).runs;
    const folder = folderOf(project, id);
    for (const turn of turnsOf(folder)) {
      const prompt = readFileSync(join(folder, "turns", String(turn.id), "prompt.md"), "utf8");
      byRole.set(turn.role, [...(byRole.get(turn.role) ?? []), prompt]);
    }
  }

  const lines = [...byRole].map(([role, sent]) => ({
    Role: role,
    "Most tokens": Math.max(...sent.map(ownWords).map(count)),
    "Shared prefix": sent.length > 1 ? count(sharedPrefix(sent)) : "-",
  }));
  const [{ Role: role, "Most tokens": most }] = lines.toSorted((a, b) => b["Most tokens"] - a["Most tokens"]);
  yield target("The engine's own words in a prompt", `${most} tokens at most (${role})`, `${LIMIT}`, most <= LIMIT);
  for (const line of lines) yield ["The engine's own words, by role", line];
}

/** Without the tasks' text, and without what stands in the fences for data. */
function ownWords(prompt) {
  return TASKS.reduce((rest, task) => rest.replaceAll(task, ""), prompt).replace(/^(`{4,})\n.*?\n\1$/gms, "$1\n$1");
}

function sharedPrefix([first, ...others]) {
  let length = 0;
  while (length < first.length && others.every((other) => other[length] === first[length])) length++;
  return first.slice(0, length);
}
