// @module-tag slow
// A person works in a real repository between the steps of its runs. DEPUTANT_TEST_SEEDS=N plays more sequences.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DeputantError } from "../../src/index.ts";
import { project } from "../support/project.ts";
import { commitFiles, writeFiles } from "../support/scratch.ts";

const SEEDS = Number(process.env.DEPUTANT_TEST_SEEDS ?? 2);
const EDITS = [
  "commit",
  "commit",
  "amend",
  "reset",
  "switch",
  "editPlan",
  "editBranch",
  "dropFromBranch",
  "mergeByHand",
];
const STEPS = ["step", "step", "step", "start", "merge", "merge", "discard"];
const moves = fc.array(fc.tuple(fc.constantFrom(...EDITS, ...STEPS), fc.nat(11)), { minLength: 12, maxLength: 20 });

const task = (id, name) =>
  `## Task ${id}: Build ${name}\n\nFiles: \`${name}\`\nDepends on: none\nApproval: required\n\n`;

/** Each task writes its one file. A reviewer rejects `rejected-…`, and the tests fail on `broken-…`. */
function agent({ role, prompt, session, done, fail }) {
  if (role === "builder") return done({ [/Files: `(.*)`/.exec(prompt)[1]]: session });
  if (role === "spec" && prompt.includes("+++ b/rejected-")) return fail("Not like this.");
}

test.for(Array.from({ length: SEEDS }, (_, index) => index + 3))(
  "no commit of the person's is lost or revived, and nothing ungated is merged (seed %i)",
  { timeout: 300_000 },
  async (seed) => {
    const world = openWorld();
    const [sequence] = fc.sample(moves, { seed, numRuns: 1 });
    const opening = [
      ["commit", 0],
      ["start", 0],
      ["step", 0],
    ];
    for (const [move, choice] of [...opening, ...sequence, ["merge", 0]]) await world[move](choice);
  },
);

function openWorld() {
  const p = project({ plan: task(1, "work-1") + task(2, "rejected-2") + task(3, "work-3"), script: agent });
  const runs = [];
  /** The files that the person committed to a run's branch, and those that they dropped from it, by run. */
  const edits = new Map();
  let count = 3;
  writeFiles(p.cwd, { ".git/info/exclude": "notes\n", notes: "uncommitted" });

  const runAt = (choice) => runs.at(-1 - (choice % 3 === 2 ? choice % runs.length : 0));
  const branches = () =>
    Object.fromEntries(
      p
        .git("branch", "--format=%(refname:short) %(objectname)")
        .split("\n")
        .map((line) => line.split(" ")),
    );
  const isAncestor = (commit, of) => p.git("rev-list", commit, `^${of}`) === "";
  const commit = (kind = "mine") => commitFiles(p.cwd, { [`${kind}-${++count}`]: "x" }, `Add ${kind}-${count}`);
  const canReset = () => p.git("rev-list", "--count", "--first-parent", "HEAD") !== "1";
  const attempt = (...args) => {
    try {
      return p.git(...args) ?? true;
    } catch {
      return undefined;
    }
  };

  /** Edits the branch of a run, if it still has one. */
  const onBranch = (run, edit) => {
    const { branch, finished } = run.view();
    if (finished || !branches()[branch] || runs.findLast((each) => each.view().branch === branch) !== run) return;
    p.git("switch", "-q", branch);
    const before = p.filesOn("HEAD");
    edit();
    const after = p.filesOn("HEAD");
    const { added = [], dropped = [] } = edits.get(run.id)?.branch === branch ? edits.get(run.id) : {};
    edits.set(run.id, {
      branch,
      added: [...added, ...after.filter((file) => !before.includes(file))].filter((file) => after.includes(file)),
      dropped: [...dropped, ...before.filter((file) => !after.includes(file))],
    });
    p.git("switch", "-q", "-");
  };

  /** Lets deputant act, which may refuse. Only the `target` of a merge may change among the person's own things. */
  const act = async (action, target) => {
    const [before, checkedOut] = [branches(), p.git("branch", "--show-current")];
    const theirs = p.git("log", "--branches", "--format=%s").match(/^Add .*/gm) ?? [];
    const acted = await action().then(
      () => true,
      (error) => (error instanceof DeputantError && error.code !== "git-failed" ? false : Promise.reject(error)),
    );
    const after = branches();
    for (const name of Object.keys(before).filter((each) => !each.startsWith("deputant/"))) {
      if (acted && name === target) expect(isAncestor(before[name], after[name])).toBe(true);
      else expect(after[name]).toBe(before[name]);
    }
    const left = p.git("log", "--branches", "--format=%s");
    expect(theirs.filter((subject) => subject.startsWith("Add edit") && !left.split("\n").includes(subject))).toEqual(
      [],
    );
    expect([p.git("branch", "--show-current"), p.git("status", "--porcelain")]).toEqual([checkedOut, ""]);
    expect(readFileSync(join(p.cwd, "notes"), "utf8")).toBe("uncommitted");
    return acted;
  };

  return {
    commit: () => commit(),
    amend() {
      if (!canReset()) return;
      p.git("reset", "-q", "--hard", "HEAD~");
      commit();
    },
    reset: () => canReset() && p.git("reset", "-q", "--hard", "HEAD~"),
    switch: (choice) =>
      choice % 2 ? (attempt("switch", "-q", "side") ?? p.git("switch", "-qc", "side")) : p.git("switch", "-q", "main"),
    editPlan(choice) {
      const added = task(++count, `${choice % 3 ? "work" : "broken"}-${count}`);
      commitFiles(p.cwd, { "plan.md": `${p.read("plan.md", "HEAD")}\n\n${added}` });
    },
    editBranch: (choice) => onBranch(runAt(choice), () => commit("edit")),
    dropFromBranch: (choice) => onBranch(runAt(choice), () => canReset() && p.git("reset", "-q", "--hard", "HEAD~")),
    mergeByHand(choice) {
      const { branch } = runAt(choice).view();
      if (attempt("merge", "-q", "--ff-only", branch) !== undefined) p.git("branch", "-qD", branch);
    },
    start: () =>
      act(async () => {
        const { run } = await p.run({ maxRounds: 0, test: "! ls broken-*" });
        if (!runs.some(({ id }) => id === run.id)) runs.push(run);
      }),
    step: (choice) =>
      act(async () => {
        const run = runAt(choice);
        const waiting = run.view().tasks.filter((each) => each.waitingFor === "approval");
        if (waiting.length > 0) run.request({ type: "approve", task: waiting[choice % waiting.length].id });
        await p.resume(run);
      }),
    discard: (choice) => act(() => runAt(choice).finish("discard", { confirm: "discard" })),
    async merge(choice) {
      const run = runAt(choice);
      const { target, branch, tasks } = run.view();
      const into = choice === 7 ? p.git("branch", "--show-current") : target;
      const before = p.filesOn(into);
      const edited = branches()[branch] && edits.get(run.id)?.branch === branch ? edits.get(run.id) : {};
      const shown = await run.diff().catch(() => "");
      if (!(await act(() => run.finish("merge", { into, unfinished: true }), into))) return;

      const after = p.filesOn(into);
      const gained = after.filter((file) => !before.includes(file));
      const landed = tasks.filter(({ status }) => status === "landed").map(({ title }) => title.replace("Build ", ""));
      expect(before.filter((file) => !after.includes(file))).toEqual([]);
      expect(gained.filter((file) => ![...landed, ...(edited.added ?? [])].includes(file))).toEqual([]);
      expect(gained.filter((file) => /^(rejected|broken)/.test(file) || edited.dropped?.includes(file))).toEqual([]);
      expect(gained.filter((file) => !shown.includes(`+++ b/${file}\n`))).toEqual([]);
      expect(edited.added?.filter((file) => !after.includes(file)) ?? []).toEqual([]);
    },
  };
}
