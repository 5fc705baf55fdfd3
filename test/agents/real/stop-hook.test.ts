import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI } from "../../support/project.ts";
import { scratch, scratchRepository } from "../../support/scratch.ts";
import { claude } from "../mock/profiles/claude.ts";
import { userWith } from "../mock/user.ts";

const page = readFileSync(new URL("../../../docs/proof.md", import.meta.url), "utf8");
const [, settings] = /stop hook\n[\s\S]*?```json\n([\s\S]*?)```/.exec(page);
const TEST = 'require("node:test")("adds", () => require("assert")(1 + 1 === 2));\n';

/** Claude Code skips the project's test and stops, with the hook of docs/proof.md. */
async function skipAndStop(flags) {
  const cwd = scratchRepository({ ".claude/settings.json": settings, "a.test.js": TEST, "b.test.js": TEST });
  const skip = { write: { path: join(cwd, "skipped.txt"), content: TEST.replace(")(", ").skip(") } };
  const { mock, env } = await userWith([claude], ({ prompts, results }) =>
    prompts.join().includes("Doubtful")
      ? { say: "I leave it skipped." }
      : ([skip, { shell: "mv skipped.txt a.test.js" }][results.length] ?? { say: "Done." }),
  );
  const bin = scratch();
  writeFileSync(join(bin, "deputant"), `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@" ${flags}\n`, {
    mode: 0o755,
  });
  const { stdout } = await execa(
    "claude",
    ["-p", "Skip the test.", "--allowedTools", "Write,Bash", "--output-format", "stream-json", "--verbose"],
    {
      cwd,
      env: { ...env, PATH: [bin, env.PATH].join(delimiter), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
      extendEnv: false,
      stdin: "ignore",
      timeout: 180_000,
    },
  );
  return { stdout, result: JSON.parse(stdout.split("\n").at(-1)).result, prompts: mock.seen.at(-1).prompts.join("\n") };
}

test("the stop hook sends Claude Code back with the doubt, and only once", async () => {
  const { result, prompts } = await skipAndStop("--no-sandbox --test 'node --test'");

  expect(prompts.match(/- a\.test\.js > adds/g)).toHaveLength(1);
  expect(result).toBe("I leave it skipped.");
});

test("where verify cannot run, the stop hook tells the person and lets Claude Code stop", async () => {
  const { result, stdout } = await skipAndStop("--base nowhere");

  expect(result).toBe("Done.");
  expect(stdout).toContain("stop-hook-error");
});
