import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "../../support/project.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

const setNotify = (notify) => writeFiles(homedir(), { ".config/deputant/deputant.json": JSON.stringify({ notify }) });

test("the user's notify command gets each moment as a line of JSON", async () => {
  const log = join(scratch(), "events");
  setNotify(`cat >> '${log}'`);
  const { id } = await project({ plan: planOf("Approval: required") }).run();

  const lines = readFileSync(log, "utf8").trimEnd().split("\n");
  const shared = { run: id, title: "A plan" };
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { ...shared, event: "needs-person", task: "1", message: "Task 1: This task needs approval before it starts." },
    { ...shared, event: "ended", status: "waiting", message: "A plan: waiting" },
  ]);
});

test("a notify command that fails is reported, and changes nothing else", async () => {
  setNotify("exit 7");
  const { cli, flags } = project({ plan: planOf("Approval: required") });

  const { exitCode, stderr } = await cli(["run", "plan.md", ...flags]);

  expect(stderr).toMatch(/The notify command failed: .*exit code 7/);
  expect(exitCode).toBe(3);
});
