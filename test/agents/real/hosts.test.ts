import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI, planOf, scriptedAgent } from "../../support/project.ts";
import { gitIn, scratchRepository } from "../../support/scratch.ts";
import { claude } from "../mock/profiles/claude.ts";
import { codex } from "../mock/profiles/codex.ts";
import { userWith } from "../mock/user.ts";

const PARENT = "Please hand this over.";
const LISTED_SKILL = "- deputant: ";
const OFFLINE = ["features.plugins", "features.apps", "analytics.enabled"].flatMap((key) => ["-c", `${key}=false`]);
const UNATTENDED = ["-c", 'mcp_servers.deputant.default_tools_approval_mode="approve"'];
const call = (tool, input) => ({ mcp: { server: "deputant", tool, input } });

/** Each runs one turn with no person at hand, so the test approves the server's tools as a person would. */
const HEADLESS = [
  ["claude", claude, ["-p", PARENT, "--allowedTools", "mcp__deputant"]],
  ["codex", codex, ["exec", ...OFFLINE, ...UNATTENDED, PARENT]],
];

async function setUp(profile, script, ...flags) {
  const { mock, env } = await userWith([profile], script);
  const cwd = scratchRepository({ "README.md": "A project.\n", "plan.md": planOf("") });
  const quiet = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const run = (file, ...args) =>
    execa(file, args, {
      cwd,
      env: { ...env, ...quiet },
      extendEnv: false,
      stdin: "ignore",
      all: true,
      timeout: 120_000,
    });
  await run(process.execPath, CLI, "install", profile.name, ...flags);
  return { mock, cwd, run };
}

test.each(HEADLESS)(
  "%s, set up by install, delegates to a real child and sees only its final text",
  async (name, profile, args) => {
    const isParent = ({ prompts }) => prompts.some((prompt) => prompt.includes(PARENT));
    const script = (conversation) => {
      const [first, last] = isParent(conversation)
        ? [call("Delegate", { description: "Count the files", prompt: "Count the files." }), "Handed over."]
        : [{ shell: "echo the-childs-own-step" }, "There are two files."];
      return conversation.results.length === 0 ? first : { say: last };
    };
    const { mock, run } = await setUp(profile, script, "--agent", name);

    expect((await run(name, ...args)).stdout).toContain("Handed over.");

    const parent = mock.seen.filter(isParent);
    expect(JSON.stringify(parent[0])).toContain(LISTED_SKILL);
    expect(parent[1].results).toEqual([expect.stringContaining("There are two files.")]);
    expect(JSON.stringify(parent)).not.toContain("the-childs-own-step");
    expect(mock.seen.findLast((request) => !isParent(request)).results[0]).toContain("the-childs-own-step");
  },
);

test.each(HEADLESS)("%s, set up by install, starts a plan that outlives it", async (name, profile, args) => {
  const agent = scriptedAgent(({ until }) => until("host-gone"));
  const script = ({ results }) => (results.length === 0 ? call("RunPlan", { path: "plan.md" }) : { say: "Started." });
  const { mock, cwd, run } = await setUp(profile, script, "--agent", agent.spec, "--no-sandbox");

  await run(name, ...args).finally(() => agent.mark("host-gone"));
  const { id, status } = JSON.parse((await run(process.execPath, CLI, "status", "--watch", "--json")).stdout);

  expect(mock.seen.at(-1).results).toEqual([expect.stringContaining(id)]);
  expect(status).toBe("done");
  expect(gitIn(cwd, "show", "deputant/plan:1.txt")).toBe("Task 1, turn 1");
});
