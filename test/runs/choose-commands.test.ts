import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { scratch } from "../support/scratch.ts";

const files = {
  "api/package.json": '{"scripts":{"test":"node -e 0"}}',
  "examples/package.json": '{"scripts":{"test":"exit 1"}}',
  "test/a_test.exs": 'test "a" do\nend\n',
};
const FOUND = "(cd ./api && npm test)";

test("tests that nothing would run stop a run before any agent, until the person consents", async () => {
  const p = project({ files });

  const refused = await p.cli(["run", "plan.md", ...p.flags]);
  expect(refused.exitCode).toBe(2);
  expect(refused.stderr).toContain("Elixir tests, such as test/a_test.exs");
  expect(refused.stderr).toContain(`--test '${FOUND} && COMMAND'`);
  expect(p.agent.calls()).toEqual([]);

  const agreed = await p.cli(["run", "plan.md", ...p.flags, "--test", ""], { all: true });
  expect(agreed.exitCode).toBe(0);
  expect(agreed.all).toContain("Tests: none, as asked.");
  expect(agreed.all).toContain("1 task landed untested");
});

test("check and doctor show the commands and what is left out, and check needs no repository", async () => {
  const p = project({ files });
  const [check, doctor, outside] = await Promise.all([
    p.cli(["check", "plan.md"]),
    p.cli(["doctor"]),
    p.cli(["check", `${p.cwd}/plan.md`], { cwd: scratch() }),
  ]);

  for (const { stdout } of [check, doctor]) {
    expect(stdout).toContain(`Tests: ${FOUND}`);
    expect(stdout).toContain("Left out: the tests in examples.");
    expect(stdout).toContain("Elixir tests");
  }
  expect([check.exitCode, doctor.exitCode, outside.exitCode]).toEqual([0, 1, 0]);
  expect(outside.stdout).not.toContain("Tests:");
});
