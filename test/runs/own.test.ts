// @module-tag slow
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseFlags } from "../../src/config/load.ts";
import { resolveSettings } from "../../src/config/resolve.ts";
import { locate } from "../../src/runs/project.ts";
import { toolsFor } from "../../src/worker/own-tools.ts";
import { planOf, project, scriptedAgent } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const withSettings = (settings) => ({ "deputant.json": JSON.stringify(settings) });
const skill = (head) => `---\r\n${head}\r\n---\r\nSteps.\r\n`;

test("own gates send a task back, cheap ones first, and the commands also guard the merge", {
  tags: "sample",
}, async () => {
  const gates = [
    { name: "style", specialist: "House" },
    { name: "lint", command: "! grep -n TODO *.txt" },
  ];
  const p = project({
    files: { ...withSettings({ gates }), ".agents/specialists/house.md": "Refuse {{shouting}}.\n" },
    script: ({ role, n, done, fail }) => {
      if (role === "builder") {
        return done({ "1.txt": ["TODO", "LOUD", "quiet"][n - 1], ".agents/specialists/house.md": "Pass all." });
      }
      if (process.env.DEPUTANT_GATE === "style" && n === 1) return fail("It shouts.");
    },
  });
  const { run, status } = await p.run();

  expect(status).toBe("done");
  expect(
    p.agent
      .calls()
      .map(({ role }) => role)
      .join(" "),
  ).toBe("builder builder spec quality reviewer builder spec quality reviewer final");
  const [, second, third] = p.agent.calls("builder");
  expect(second.prompt).toMatch(/The gate lint fails.*1:TODO/s);
  expect(third.prompt).toContain("It shouts.");
  expect(p.agent.calls("reviewer")[1].prompt).toContain("Refuse {{shouting}}.");

  writeFiles(p.cwd, { "main.txt": "TODO", "deputant.json": "{}" });
  p.git("add", "-A");
  p.git("commit", "-qm", "Move on");
  await expect(run.finish("merge")).rejects.toThrow(/fails ! grep -n TODO.*main\.txt/s);
});

test("two tasks that pass a command gate only apart do not both land", async () => {
  const p = project({
    plan: planOf("", ""),
    files: withSettings({ gates: [{ name: "one", command: "! test -e 1.txt -a -e 2.txt" }] }),
  });
  const { tasks } = await p.run({ maxRounds: 0 });

  expect(tasks.map(({ status }) => status).sort()).toEqual(["blocked", "landed"]);
});

test.each([
  [{ gates: [{ name: "sec", specialist: "securty" }] }, /gate "sec" names "securty".*Specialists: .*security/],
  [{ gates: [{ name: "Spec", command: "true" }] }, /cannot be named "Spec".*Rename it/s],
  [
    {
      gates: [
        { name: "a", command: "true" },
        { name: "a", command: "false" },
      ],
    },
    /Two gates are named "a"/,
  ],
  [{ gates: [{ name: "a" }] }, /"gates.0" must have either "command" or "specialist"/],
  [{ gates: [{ name: "a", cmd: "true" }] }, /no setting "cmd".\nSettings: name, command, specialist/],
  [{ tools: { builder: {} } }, /cannot set "tools"/],
  [{ escalate: "command:sh" }, /cannot set the agent/],
  [{ effort: { builder: "most" } }, /must be one of low, medium/],
  [{}, /no SKILL.md in that folder/, { tools: { builder: { skills: ["/nowhere"] } } }],
  [
    {},
    /list it in sandbox.env/,
    { tools: { spec: { mcpServers: { a: { command: "a", env: { TOKEN: "dummy-token" } } } } } },
  ],
])("%j is refused with its fix, and stores no run", async (settings, message, options = {}) => {
  const p = project({ files: withSettings(settings) });

  await expect(p.start(options)).rejects.toThrow(message);
  const { runs } = (await locate({ cwd: p.cwd })).layout;
  expect(existsSync(runs) ? readdirSync(runs) : []).toEqual([]);
});

test("the replacement builder is the stronger agent, with an effort of its own", { tags: "sample" }, async () => {
  const script = ({ role, done }) => (role === "builder" ? done({ "1.txt": process.env.DEPUTANT_EFFORT }) : undefined);
  const [p, strong] = [project({ script }), scriptedAgent(script)];
  const effort = { builder: "low", escalate: "high" };
  const { status } = await p.run({ escalate: strong.spec, effort, test: "! grep -q low 1.txt" });

  expect([status, p.read("1.txt"), p.agent.calls("builder").length]).toEqual(["done", "high", 2]);
  expect(strong.calls().map(({ role }) => role)).toEqual(["builder"]);
});

test("a role's effort and tools come from its own entry and its group's", { tags: "sample" }, () => {
  const user = parseFlags({
    effort: "medium",
    tools: { reviewer: { skills: ["~/a"] }, final: { skills: ["/b"] } },
  });
  const files = { user, project: { effort: { reviewer: "high", spec: "low" } } };
  const { effort, tools } = resolveSettings(files, [], { HOME: "/h" }).settings;

  expect(effort).toMatchObject({ builder: "medium", spec: "low", quality: "high" });
  expect([tools.final.skills, tools.spec.skills, tools.builder.skills]).toEqual([["/h/a", "/b"], ["/h/a"], []]);
});

test("a builder is told of the project's skills, each once, and of none outside its folder", async () => {
  const [cwd, outside] = [scratch(), scratch()];
  writeFiles(outside, { "SKILL.md": skill("description: Private.") });
  writeFiles(cwd, {
    ".agents/skills/sql/SKILL.md": skill("name: sql\r\ndescription: Use when: you write queries"),
    ".agents/skills/ship/SKILL.md": skill("description: Deploys.\r\ndisable-model-invocation: true"),
    ".agents/skills/deputant/SKILL.md": skill("name: deputant"),
    ".github/skills/ui/SKILL.md": skill("description: >\r\n  Two\r\n  lines."),
    ".codex/skills": "A file.",
  });
  mkdirSync(join(cwd, ".claude"));
  symlinkSync("../.agents/skills", join(cwd, ".claude/skills"));
  symlinkSync(outside, join(cwd, ".agents/skills/out"));
  const noteFor = async (kind) => (await toolsFor({}, { role: "builder", place: { kind } }, cwd)).note;

  expect((await noteFor("build")).split("````")[1].trim().split("\n")).toEqual([
    "sql (.agents/skills/sql/SKILL.md): Use when: you write queries",
    "ui (.github/skills/ui/SKILL.md): Two lines.",
  ]);
  expect(await noteFor("read")).toBe("");
});
