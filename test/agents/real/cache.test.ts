import { expect, test } from "vitest";
import { scratchRepository } from "../../support/scratch.ts";
import { apiAnthropic } from "../mock/profiles/api.ts";
import { claude } from "../mock/profiles/claude.ts";
import { deputant, done, pass, team } from "../mock/team.ts";
import { userWith } from "../mock/user.ts";

const filler = (name, bytes) => `${name} holds for every task here.\n`.repeat(bytes / 34);
const tasks = [1, 2].map(
  (id) => `## Task ${id}: Part ${id}\n\nFiles: \`${id}.txt\`\nDepends on: none\n\n${filler(`Item ${id}`, 1000)}`,
);
const FILES = {
  "plan.md": `# Plan\n\n${filler("Design", 12_000)}\n${tasks.join("\n")}`,
  "CLAUDE.md": filler("A rule", 7000),
};

/** In the order in which Anthropic's API caches them. Claude Code's billing line is no part of the prompt. */
function blocksOf({ tools, system, messages }) {
  const blocks = [...tools, ...system, ...messages.flatMap(({ content }) => content)];
  return blocks.filter(({ text }) => !text?.startsWith("x-anthropic-billing-header"));
}

/** The share of a request's bytes up to its last cache mark before which it equals the earlier one. */
function cachedShare(earlier, later) {
  const [before, after] = [earlier, later].map((body) => blocksOf(body).map((block) => JSON.stringify(block)));
  const same = after.findIndex((block, index) => block !== before[index]);
  const marked = after.slice(0, same).findLastIndex((block) => block.includes('"cache_control"'));
  return after.slice(0, marked + 1).join("").length / after.join("").length;
}

test.for([claude, apiAnthropic])(
  "with $spec, a turn finds most of its first request in the cache of another task's",
  async (profile, { annotate }) => {
    const firsts = [];
    const read = (request) => {
      const conversation = profile.protocol.read(request);
      if (conversation?.tools.length && conversation.results.length === 0) firsts.push(request.body);
      return conversation;
    };
    const { env } = await userWith(
      [{ ...profile, protocol: { ...profile.protocol, read } }],
      team(({ role, task }) =>
        role === "builder"
          ? { actions: [{ shell: `echo Done > ${task}.txt` }], result: done }
          : { result: pass(`${task || 1}.txt`) },
      ),
    );
    const { json, stderr } = await deputant(["run", "plan.md", "--agent", profile.spec], {
      cwd: scratchRepository(FILES),
      env,
    });

    expect(json.status, stderr).toBe("done");
    for (const opening of ["You build one task", "You check that a change does", "You review the quality"]) {
      const [first, second] = firsts.filter((body) => JSON.stringify(body).includes(opening));
      await annotate(`${opening}: ${cachedShare(first, second).toFixed(2)}`);
      expect
        .soft(JSON.stringify(second).split("A rule holds").length)
        .toBe(FILES["CLAUDE.md"].split("A rule holds").length);
      expect.soft(cachedShare(first, second)).toBeGreaterThan(0.85);
    }
  },
);
