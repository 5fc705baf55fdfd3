import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gitIn, hasShared, scratchRepository, shared } from "../../support/scratch.ts";
import { claude } from "../mock/profiles/claude.ts";
import { deputant, done, pass, team } from "../mock/team.ts";
import { userWith } from "../mock/user.ts";

test.for(["portfolio-start-menu", "roborev-unix-socket", "mcpproxy-cli-commands"])(
  "claude takes the unchanged plan %s to a finished branch",
  async (name, { skip }) => {
    skip(!hasShared, "../shared is absent");
    const cwd = scratchRepository({ "plan.md": readFileSync(join(shared, "plans/superpowers", `${name}.md`)) });
    const { tasks } = (await deputant(["check", "plan.md"], { cwd, env: process.env })).json;
    const filesOf = (id) => tasks.find((task) => task.id === id).files.filter((file) => !/[*{]|\/$/.test(file));
    const all = tasks.flatMap(({ id }) => filesOf(id));
    const lastWriter = new Map(tasks.flatMap(({ id }) => filesOf(id).map((file) => [file, id])));

    const { env } = await userWith(
      [claude],
      team(({ role, task, cwd: workspace }) => {
        if (role === "sequencer") {
          return { result: { tasks: tasks.map(({ id, dependsOn, files }) => ({ id, dependsOn, files })) } };
        }
        if (role === "final") return { result: pass(all[0]) };
        const files = filesOf(task);
        if (role !== "builder") return { result: pass(files[0] ?? "plan.md") };
        if (files.length === 0) return { result: { ...done, status: "already_done" } };
        // Write refuses to replace a file that it has not read.
        const clear = { shell: `rm -f ${files.map((file) => `'${file}'`).join(" ")}` };
        const writes = files.map((file) => ({ write: { path: join(workspace, file), content: `"task ${task}"\n` } }));
        const changedTests = files.map((file) => ({ file, why: "It is a stand-in." }));
        return { actions: [clear, ...writes], result: { ...done, changedTests, whyUnproven: "They are stand-ins." } };
      }),
    );
    const { exitCode, stderr, json } = await deputant(
      ["run", "plan.md", "--agent", "claude", "--setup", "true", "--test", "true"],
      { cwd, env },
    );

    expect(exitCode, stderr).toBe(0);
    expect(json.tasks.map(({ status }) => status)).toEqual(tasks.map(() => "landed"));
    expect(all.length).toBeGreaterThan(0);
    for (const [file, id] of lastWriter) expect(gitIn(cwd, "show", `${json.branch}:${file}`)).toBe(`"task ${id}"`);
  },
);
