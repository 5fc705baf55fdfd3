// @module-tag slow
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { listRuns, openRun, resultText } from "../../src/index.ts";
import { inProcessAgent } from "../safety/in-process.ts";
import { planOf } from "../support/project.ts";
import { gitIn } from "../support/scratch.ts";
import { lasting, unpack } from "./stored.ts";

const answer = (task) => ({ type: "answer", task, text: "Round half up." });
const retry = (task) => ({ type: "retry", task });
const gated = (task) => [`builder ${task}`, `spec ${task}`, `quality ${task}`];
const IMPLEMENTED = ["builder 1", "compliance 1"];

// `request` is what the person does before the resume, `turns` are all that it may still pay for, and `files` are the
// text files of the result. `half.txt` is work that a turn left unfinished.
const STOPPED = {
  // Task 1 landed after a rejection. The coordinator answered one question of task 2, and passed the next on.
  "run-waiting": { request: answer("2"), turns: [...gated("2"), "final"], files: "1 2 half" },
  // At the first checkpoint the plan was edited, task 2 was skipped and task 3 was told something.
  "run-checkpoint": { request: { type: "approve", task: "4" }, turns: [...gated("4"), "final"], files: "1 3 4" },
  // The provider was overloaded for the builder, and wanted a login for the quality review.
  "run-refused": { turns: ["quality 1", "final"], files: "1" },
  // Task 1 needed task 2, so they became the stages of one change, which ran out of fix rounds.
  "run-blocked": { request: retry("1"), turns: [...gated("1"), "final"], files: "1 2" },
  // With --lookahead: task 2 was rebased onto a fix of task 1, and was in quality review while task 3 was built.
  "run-crashed": { turns: ["quality 2", ...gated("3"), "final"], files: "1 2 3 half" },
  "implement-waiting": { request: answer("1"), turns: IMPLEMENTED, files: "1" },
  "implement-blocked": { request: retry("1"), turns: IMPLEMENTED, files: "1" },
  "implement-crashed": { turns: IMPLEMENTED, files: "1 half" },
  "spawn-waiting": { request: answer("2"), turns: ["builder 2", "final"], files: "1 2" },
  "spawn-blocked": { request: retry("2"), turns: ["builder 2", "final"], files: "1 2" },
  "spawn-crashed": { turns: ["builder 2", "final"], files: "1 2 half" },
  "review-waiting": { request: answer("tests"), turns: ["reviewer tests"] },
  "review-blocked": { request: retry("tests"), turns: ["reviewer tests"] },
  "review-crashed": { turns: ["reviewer tests"] },
  "delegate-waiting": { request: answer("1"), turns: ["delegate 1"] },
  "delegate-blocked": { request: retry("1"), turns: ["delegate 1"] },
  "delegate-crashed": { turns: ["delegate 1"] },
  "plan-waiting": { request: answer("1"), turns: ["planner 1"] },
  "plan-blocked": { request: retry("1"), turns: ["planner 1"] },
  "plan-crashed": { turns: ["planner 1"] },
};

afterEach(() => vi.unstubAllEnvs());

test.for(Object.keys(STOPPED))("%s opens as it was, and resumes to its end with no turn repeated", async (name) => {
  const { request, turns, files } = STOPPED[name];
  const { run, cwd, details: before } = await opened(name);
  const agent = inProcessAgent(finishWork);
  if (request) run.request(request);
  const resumed = await run.resume({ customAgents: { fake: agent } });
  const { status, branch } = await resumed.result();

  expect(status).toBe("done");
  const calls = ["builder", "spec", "quality", "compliance", "final", "coordinator", "reviewer", "delegate", "planner"]
    .flatMap((role) => agent.calls(role))
    .map(({ role, task }) => `${role} ${task}`.trim());
  expect(calls.sort()).toEqual(turns.toSorted());
  const ended = before.turns.filter(({ endedAt }) => endedAt);
  expect(resumed.details().turns).toEqual(expect.arrayContaining(ended.map((turn) => expect.objectContaining(turn))));
  if (files) expect(textFiles(cwd, branch)).toBe(files);
  if (request?.type === "answer") {
    // The agent that asked goes on in its session, and hears the answer.
    const asked = ended.findLast(({ task, role }) => task === request.task && role !== "coordinator");
    const [turn] = agent.calls(asked.role, asked.task);
    expect(turn).toMatchObject({ resume: `handle-${asked.session}`, prompt: expect.stringContaining(request.text) });
  }
  await resumed.close();
});

test("a turn that ended while its engine was dying is read from its folder, and not paid for again", {
  tags: "sample",
}, async () => {
  const { run, root, cwd } = await opened("run-unrecorded");
  const resumed = await run.resume();
  const { status, branch } = await resumed.result();

  expect(status).toBe("done");
  expect(readFileSync(join(root, "calls.txt"), "utf8")).toBe("spec 1\nquality 1\nfinal \n");
  expect(textFiles(cwd, branch)).toBe("1");
  await resumed.close();
});

test.for([
  // Task 2 met a conflict at landing, and the final review failed once.
  ["run-done", "1 2 both fix-1"],
  ["implement-done", "1"],
  // The final review failed once.
  ["spawn-done", "1 2"],
])("%s opens as it was, and merges", async ([name, files]) => {
  const { run, cwd, details } = await opened(name);

  expect((await run.finish("merge")).finished).toMatchObject({ how: "merge" });
  expect(gitIn(cwd, "diff", details.head, "main")).toBe("");
  expect(textFiles(cwd, "main")).toBe(files);
  expect(existsSync(join(cwd, "1.txt"))).toBe(true);
  await run.close();
});

test.for([
  ["review-done", "The input is not checked."],
  ["delegate-done", "All done."],
  ["plan-done", "## Task 1: Step 1"],
])("%s opens as it was, with its result", async ([name, text]) => {
  const { run } = await opened(name);
  const details = run.details();

  expect(details.tasks[0].result ?? resultText(details)).toContain(text);
  await run.close();
});

/** Opens a stored run, and holds it to what the release that stored it said of it. */
async function opened(name) {
  const stored = unpack(name);
  const { cwd, details, diff } = stored;
  const run = await openRun(details.id);

  expect((await listRuns({ cwd })).map(({ id }) => id)).toEqual([details.id]);
  expect(run.details()).toMatchObject(lasting(details));
  expect(resultText(run.details())).toBeTypeOf("string");
  if (diff) expect(await run.diff()).toBe(diff);
  for (const { id } of details.turns) expect(run.turn(id).prompt).not.toBe("");
  return { ...stored, run };
}

function finishWork({ role, task, says, write }) {
  const file = `${task}.txt`;
  if (role === "delegate") return { kind: "finished", text: "All done." };
  if (role === "planner") return says({ plan: planOf("") });
  if (role === "reviewer") return says({ verdict: "pass", evidence: [{ file: "README.md", line: 1, note: "Read." }] });
  if (role !== "builder") return undefined;
  write({ [file]: "Written after the resume.\n" });
  return says({ status: "done", summary: "Built.", changedFiles: [{ path: file, change: "Written." }] });
}

function textFiles(cwd, branch) {
  const names = gitIn(cwd, "ls-tree", "--name-only", branch).split("\n");
  return names.flatMap((name) => /^(.*)\.txt$/.exec(name)?.[1] ?? []).join(" ");
}
