// @module-tag slow
import { join } from "node:path";
import { expect, test } from "vitest";
import { resultText, spawn } from "../../../src/index.ts";
import { project, statuses } from "../../support/project.ts";
import { writeFiles } from "../../support/scratch.ts";

const task = (more = {}) => ({ description: "Work", prompt: "Do it.", ...more });

async function spawned(p, tasks, more = {}) {
  const run = await spawn({ tasks }, { ...p.options, ...more });
  return { run, ...(await run.result()), report: resultText(run.details()) };
}

test("writers that may overlap, and those with no paths, each build on the one before", {
  tags: "sample",
}, async () => {
  const p = project({
    files: { "src/log": "" },
    script: ({ role, task, done, fs }) =>
      role === "builder" ? done({ "src/log": `${fs.readFileSync("src/log")}${task}\n` }) : undefined,
  });
  const paths = [["src/**"], [join(p.cwd, "src/log")], undefined, undefined];
  const { status } = await spawned(
    p,
    paths.map((allowedPaths) => task({ allowedPaths })),
  );

  expect(status).toBe("done");
  expect(p.read("src/log", "deputant/work")).toBe("1\n2\n3\n4");
  expect(p.agent.calls("builder")).toHaveLength(4);
});

test("output outside a task's paths never lands, and the rest is still reviewed", async () => {
  const p = project({
    script: ({ role, task, done }) => (role === "builder" && task === "1" ? done({ stray: "x\n" }) : undefined),
  });
  const result = await spawned(p, [task({ allowedPaths: ["a"] }), task({ allowedPaths: ["2.txt"] })], { maxRounds: 1 });

  expect(result.status).toBe("failed");
  expect(statuses(result)).toEqual({ 1: "blocked", 2: "landed" });
  expect(result.final.status).toBe("passed");
  expect(p.git("diff", "--name-only", "main", "deputant/work")).toBe("2.txt");
  expect(result.report).toMatch(/## Remaining decisions.*Task 1 \(blocked\).*stray is outside the allowed paths/s);
});

test("changes that fail only together are fixed, within the paths that the tasks had", async () => {
  const p = project({
    script: ({ task, n, done, fs }) => {
      if (task !== "fix-1") return;
      fs.rmSync(n === 1 ? "2.txt" : "stray");
      return done(n === 1 ? { stray: "x\n" } : {});
    },
  });
  const tasks = [task({ allowedPaths: ["*.txt", "!2.txt"] }), task({ allowedPaths: ["2.txt"] })];
  const { status } = await spawned(p, tasks, { test: "! ls 1.txt 2.txt" });

  expect(status).toBe("done");
  expect(p.git("diff", "--name-only", "main", "deputant/work")).toBe("1.txt");
});

test("a read-only task's question goes to the caller, and it leaves no branch", async () => {
  const p = project({
    script: ({ n, pass }) =>
      n === 1 ? { status: "question", question: "Which part?" } : { ...pass(), summary: "Here." },
  });
  const asked = await spawned(p, [task({ readOnly: true })]);
  expect(asked.report).toContain("Task 1 (waiting): Which part?");

  asked.run.request({ type: "answer", task: "1", text: "The top." });
  const { run, status } = await p.resume(asked.run);

  expect(status).toBe("done");
  expect(resultText(run.details())).toContain("Here.");
  expect(p.git("branch", "--list", "deputant/*")).toBe("");
});

test("a bad task is refused, naming the task and the field", async () => {
  const p = project();
  const cases = [
    [[], '"tasks" must hold a task'],
    [Array(51).fill(task()), "at most 50 tasks"],
    [[task(), { description: "No prompt" }], 'task 2: "prompt" must be text'],
    [[task({ allowed_paths: ["a"] })], 'task 1 has no field "allowed_paths". Fields: description, prompt'],
    [[task({ allowedPaths: [] })], 'task 1: "allowedPaths" is empty'],
    [[task({ allowedPaths: ["../other"] })], "../other, which is outside the repository"],
    [[task({ specialist: "poet" })], 'task 1 names "poet", which is no specialist. Specialists: architecture'],
  ];

  for (const [tasks, message] of cases) await expect(spawned(p, tasks)).rejects.toThrow(message);
  expect(p.agent.calls()).toEqual([]);
});

test("the command reads a file as editors save it, and gives the synthesis as data and text", async () => {
  const p = project();
  const text = '\uFEFF// Mine\r\n{"tasks": [{"description": "Look", "prompt": "Look.", "readOnly": true},]}\r\n';
  writeFiles(p.cwd, { "tasks.json": text });
  const { stdout, exitCode } = await p.cli(["spawn", "tasks.json", "--json", ...p.flags]);

  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    status: "done",
    report: expect.stringContaining("## Contributions"),
    synthesis: { contributions: [{ task: "1", evidence: [{ file: "README.md" }] }] },
  });
});
