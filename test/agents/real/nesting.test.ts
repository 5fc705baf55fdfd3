import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI } from "../../support/project.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { profiles } from "../mock/profiles.ts";
import { userWith } from "../mock/user.ts";

const delegating = (prompt) => ({
  mcp: { server: "deputant", tool: "Delegate", input: { description: "Part", prompt } },
});

test.each(profiles.map((profile) => [profile.name, profile]))(
  "%s delegates from inside the sandbox, and its child is refused a third level",
  async (_name, profile) => {
    const { env } = await userWith([profile], ({ prompts, results: [result] }) => {
      const outer = prompts.join().includes("Outer job.");
      if (result === undefined) return delegating(outer ? "Inner job." : "Go deeper.");
      return { say: `${outer ? "Outer" : "Inner"} heard: ${result}` };
    });
    const args = [CLI, "delegate", "Outer job.", "--agent", profile.spec, "--jobs", "1"];
    // Not empty, so that the agent finds the folders that are reserved for settings.
    const cwd = scratch();
    writeFiles(cwd, { "notes.txt": "" });
    const { stdout } = await execa(process.execPath, args, { cwd, env, extendEnv: false, stdin: "ignore" });

    expect(stdout).toMatch(/^Outer heard: .*Inner heard: .*Refused: you are at depth 2/s);
  },
);
