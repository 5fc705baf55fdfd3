import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gitIn, scratchRepository } from "../../support/scratch.ts";
import { claude } from "../mock/profiles/claude.ts";
import { codex } from "../mock/profiles/codex.ts";
import { profiles } from "../mock/profiles.ts";
import { steps } from "../mock/script.ts";
import { deputant, done, pass, team } from "../mock/team.ts";
import { userWith } from "../mock/user.ts";

const PLAN = `# Greeting

### Task 1: Greet

**Files:**
- Create: \`greet.txt\`

Write a greeting.
`;
const TEST = ["--test", "! grep -rq BROKEN --include=*.txt ."];
const FINDING = { severity: "important", file: "greet.txt", line: 1, message: "The greeting lacks a name." };

const write = (cwd, path, content) => ({ write: { path: join(cwd, path), content } });

const approving = team(({ role }) =>
  role === "builder" ? { actions: [{ shell: "echo Salve > greet.txt" }], result: done } : { result: pass("greet.txt") },
);

/** The builder asks, builds, and fixes one finding. The spec reviewer tries to write as well. */
function greeters() {
  let fixed = false;
  return team(({ role, cwd, prompts }) => {
    const prompt = prompts.at(-1);
    if (role === "coordinator") return { result: { escalate: "The plan names no language." } };
    if (role === "spec" && !fixed) {
      return { actions: [{ shell: "echo no > by-reviewer.txt" }], result: { verdict: "fail", findings: [FINDING] } };
    }
    if (role !== "builder") return { result: pass("greet.txt") };

    if (prompt.includes(FINDING.message)) {
      fixed = true;
      return { actions: [{ shell: "echo Ada >> greet.txt" }], result: done };
    }
    if (prompt.includes("In Latin")) return { actions: [write(cwd, "greet.txt", "Salve\n")], result: done };
    return { result: { status: "question", summary: "Not started.", question: "In which language?" } };
  });
}

async function runGreeters(agents, flags) {
  const { mock, env } = await userWith(agents, greeters());
  const cwd = scratchRepository({ "plan.md": PLAN });

  const asked = await deputant(["run", "plan.md", ...flags, ...TEST], { cwd, env });
  expect(asked, asked.stderr).toMatchObject({ exitCode: 3, json: { status: "waiting" } });
  expect(asked.json.tasks[0].question).toContain("In which language?");

  await deputant(["answer", "1", "In Latin"], { cwd, env });
  const { exitCode, stderr, json } = await deputant(["resume"], { cwd, env });
  expect({ exitCode, ...json }, stderr).toMatchObject({ exitCode: 0, status: "done", tasks: [{ status: "landed" }] });
  expect(gitIn(cwd, "show", `${json.branch}:greet.txt`)).toBe("Salve\nAda");
  expect(gitIn(cwd, "ls-tree", "-r", "--name-only", json.branch)).toBe("greet.txt\nplan.md");

  const fix = mock.seen.find(({ action }) => action.shell === "echo Ada >> greet.txt");
  expect(fix.prompts.join("\n")).toMatch(/Write a greeting.*In Latin.*lacks a name/s);
  expect(fix.prompts.filter((prompt) => prompt.includes("TOKEN")).length).toBeGreaterThanOrEqual(3);
  expect((await deputant(["status"], { cwd, env })).json.usage).toMatchObject(mock.spent());
  return { mock, fix };
}

describe.each(profiles.map((profile) => [profile.name, profile]))("%s", (_name, profile) => {
  test("lands a plan after a question and a fix round in one session, with exact token totals", async () => {
    await runGreeters([profile], ["--agent", profile.spec]);
  });

  test("stops a run once on a bad login, and goes on when it is good", async () => {
    let script = steps({ fail: "login" });
    const { mock, env } = await userWith([profile], (conversation) => script(conversation));
    const cwd = scratchRepository({ "plan.md": PLAN });
    const { exitCode, stderr } = await deputant(["run", "plan.md", "--agent", profile.spec, ...TEST], { cwd, env });

    expect(exitCode, stderr).toBe(3);
    expect(stderr).toMatch(/set .*key/i);
    expect(mock.seen.length).toBeLessThanOrEqual(3);

    script = approving;
    expect((await deputant(["resume"], { cwd, env })).json.status).toBe("done");
  });

  test("rides out an overload in the middle of a turn, with exact token totals", async () => {
    let firstPrompt: string | undefined;
    const { mock, env } = await userWith([profile], (conversation) => {
      const prompt = conversation.prompts.at(-1);
      firstPrompt ??= prompt;
      return prompt === firstPrompt && conversation.results.length > 0
        ? { fail: "overloaded" }
        : approving(conversation);
    });
    const cwd = scratchRepository({ "plan.md": PLAN });
    const { stderr, json } = await deputant(["run", "plan.md", "--agent", profile.spec, ...TEST], { cwd, env });

    expect(json, stderr).toMatchObject({ status: "done", usage: mock.spent() });
    expect(stderr).toContain("overloaded");
  });
});

test("a codex builder and a claude reviewer land a plan", async () => {
  const { mock, fix } = await runGreeters([codex, claude], ["--agent", "codex", "--reviewer", "claude"]);
  const verdicts = mock.seen.filter(({ action }) => action.say?.includes('"verdict"'));

  expect(fix.agent).toBe("codex");
  expect([...new Set(verdicts.map(({ agent }) => agent))]).toEqual(["claude"]);
});
