import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchRepository, writeFiles } from "../../support/scratch.ts";
import { apiAnthropic, apiGoogle, apiOpenai } from "../mock/profiles/api.ts";
import { profiles } from "../mock/profiles.ts";
import { deputant, done, pass, team } from "../mock/team.ts";
import { userWith } from "../mock/user.ts";

const skill = (name) => `---\nname: ${name}\ndescription: Use for ${name}.\n---\nThe steps for ${name}.\n`;

/** As each protocol words it. */
const effortIn = ({ body }) =>
  /"(?:effort|reasoning_effort|thinkingLevel)":"(\w+)"/.exec(JSON.stringify(body))?.[1].toLowerCase();
/** The mock's usual models for these take no effort. */
const REASONING = { opencode: "opencode:mock/thinking", "api-google": "api:google/gemini-3-pro-preview" };

const agents = [...profiles, apiAnthropic, apiOpenai, apiGoogle];

describe.each(agents.map((profile) => [profile.name, profile]))("%s", (name, profile) => {
  test("gives a role its own MCP servers, skills and effort, in the sandbox", async () => {
    const greet = (server) => ({ mcp: { server, tool: "greet", input: { who: "you" } } });
    const { mock, env, home } = await userWith(
      [profile],
      team(({ role }) => {
        if (role === "builder") return { actions: [{ shell: "echo Salve > greet.txt" }], result: done };
        const actions = [greet("probe"), greet("second"), { shell: `cat ${home}/skills/looking/SKILL.md` }];
        return { actions: role === "spec" ? actions : [], result: pass("greet.txt") };
      }),
    );
    const server = readFileSync(new URL("mcp-server.mjs", import.meta.url), "utf8").replace(
      "process.env.DEPUTANT_ROLE",
      '[process.env.MODE, process.env.PROBE_TOKEN?.length, Boolean(process.env.HTTPS_PROXY)].join("/")',
    );
    const probe = { command: "node", args: ["~/server.mjs"], env: { MODE: "plain" } };
    const settings = {
      sandbox: { env: ["PROBE_TOKEN"] },
      effort: { builder: "low", quality: "high" },
      tools: { spec: { mcpServers: { probe, second: probe }, skills: ["~/skills"] } },
    };
    writeFiles(home, {
      "server.mjs": server,
      "skills/looking/SKILL.md": skill("looking"),
      "config/deputant/deputant.json": JSON.stringify(settings),
    });
    const cwd = scratchRepository({
      "plan.md": "### Task 1: Greet\n\nWrite a greeting.\n",
      ".claude/skills/greeting/SKILL.md": skill("greeting"),
    });
    const { exitCode, stderr } = await deputant(["run", "plan.md", "--agent", REASONING[name] ?? profile.spec], {
      cwd,
      env: {
        ...env,
        XDG_CONFIG_HOME: join(home, "config"),
        PROBE_TOKEN: "dummy-token",
        OPENCODE_CONFIG: join(home, ".config/opencode/opencode.jsonc"),
      },
    });

    expect(exitCode, stderr).toBe(0);
    const lastOf = (role) => mock.seen.findLast(({ results }) => results[0]?.includes(`[${role}|`));
    const [builder, spec, quality] = ["builder", "spec", "quality"].map(lastOf);
    expect(builder.prompts.join()).toContain("greeting (.claude/skills/greeting/SKILL.md): Use for greeting.");
    expect(spec.prompts.join()).toContain("Use for looking.");
    expect(spec.results.slice(1).join()).toMatch(/(hello you from plain\/11\/true.*){2}The steps for looking/s);
    expect(JSON.stringify(quality.body)).not.toMatch(/Greets|Use for looking/);
    expect([builder, quality].map(effortIn)).toEqual(["low", "high"]);
  });
});
