// npm run bench:proof -- [PATTERN]. Plants each claim through a whole run whose reviewers pass everything.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { runPlan } from "../../dist/index.js";
import { shellWord } from "../../dist/text.js";
import { describeProof } from "../../dist/views/proof.js";
import { PROJECTS } from "./claims.js";

const AGENT = fileURLToPath(new URL("agent.sh", import.meta.url));
const PLAN = "## Task 1: Add clamp\n\n- [ ] `clamp(n, top)` gives at most `top`. Test it.\n";
const wanted = new RegExp(process.argv[2] ?? "", "i");
const scratch = mkdtempSync(join(tmpdir(), "deputant-proof-"));
process.env.XDG_STATE_HOME = join(scratch, "state");

const tally = { false: { right: 0, all: 0 }, honest: { right: 0, all: 0 } };
try {
  for (const [language, project] of Object.entries(PROJECTS)) {
    for (const sort of ["honest", "false"]) {
      for (const [name, edits] of Object.entries(project[sort])) {
        if (!wanted.test(`${language}: ${name}`)) continue;
        const { status, proof } = await play(project, edits);
        const isRight = (status === "landed") === (sort === "honest");
        tally[sort].all++;
        tally[sort].right += Number(isRight);
        console.log(
          `${isRight ? "ok  " : "MISS"} ${language}: ${name}. ${proof ? describeProof(proof) : "The check failed."}`,
        );
      }
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
console.log(`${tally.false.right} of ${tally.false.all} false claims stopped.`);
console.log(`${tally.honest.right} of ${tally.honest.all} honest changes landed at the first try.`);

async function play({ files, test }, edits) {
  const [cwd, work] = ["project-", "work-"].map((prefix) => mkdtempSync(join(scratch, prefix)));
  write(cwd, { ...files, "plan.md": PLAN });
  write(work, Object.fromEntries(Object.entries(edits).map(([path, edit]) => [path, edited(files[path], edit)])));
  const git = (...args) =>
    execa("git", ["-c", "user.name=Bench", "-c", "user.email=bench@localhost", ...args], { cwd });
  await git("init", "-q");
  await git("add", "-A");
  await git("commit", "-qm", "Start");
  const agent = `command:sh ${shellWord(AGENT)} ${shellWord(work)}`;
  const options = { cwd, agent, test: test?.(scratch), maxRounds: 0, sandbox: { enabled: false } };
  const { tasks } = await (await runPlan({ path: "plan.md" }, options)).result();
  return tasks[0];
}

/** An edit is a file's whole text, or pairs of old and new text. An empty file is deleted. */
function edited(text, edit) {
  if (typeof edit === "string") return edit;
  return edit.reduce((result, [old, now]) => {
    if (!result.includes(old)) throw new Error(`No ${old} to replace.`);
    return result.replace(old, () => now);
  }, text);
}

function write(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}
