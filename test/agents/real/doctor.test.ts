import { afterEach, expect, test, vi } from "vitest";
import { tryAgents } from "../../../src/index.ts";
import { scratch } from "../../support/scratch.ts";
import { profiles } from "../mock/profiles.ts";
import { userWith } from "../mock/user.ts";

afterEach(() => vi.unstubAllEnvs());

test.each(profiles)("$name passes the live check", async (profile) => {
  let word = "";
  const { env, mock } = await userWith([profile], ({ prompts, results }) => {
    const block = /```json[^`]+```/.exec(prompts.join("\n").split("set-up.").at(-1))[0];
    if (word) return { say: `${prompts.join().includes("sh word.sh") ? word : "I forgot."}\n${block}` };
    if (results.length === 0) return { shell: "sh word.sh | tee answer.txt" };
    [word] = /word-\w{8}/.exec(results[0]);
    return { say: block };
  });
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);

  expect(await tryAgents({ cwd: scratch(), agent: profile.spec })).toMatchObject([
    { ok: true, detail: expect.stringContaining("managed a command, an edit, a result, a resume") },
  ]);
  expect(mock.seen).toHaveLength(3);
});
