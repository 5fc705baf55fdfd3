import { join } from "node:path";
import { expect, test } from "vitest";
import { boardOf } from "../../src/views/board.ts";
import { narrator } from "../../src/views/narrate.ts";
import { project } from "../support/project.ts";

test("a run says that it is testing the base, that its coordinator has no advice, and what a blocked task fails", async () => {
  const p = project({
    script: ({ role, done }) => {
      if (role === "builder") return done({ "broken.txt": "Same.\n" });
      if (role === "coordinator") return { escalate: "I cannot tell." };
    },
  });
  const gate = join(p.agent.folder, "mark-go");
  const run = await p.start({ test: `until [ -e '${gate}' ]; do sleep 0.05; done; [ ! -e broken.txt ]` });
  const standing = () => boardOf(run.view(), () => undefined, 10).standing;

  await expect.poll(standing, { timeout: 60_000 }).toBe("0/1 landed · running the tests before any change");
  p.agent.mark("go");
  const narrate = narrator();
  const lines = [];
  for await (const event of run.events()) lines.push(...narrate(event).map(({ text }) => text));

  expect(lines).toContain("the coordinator has no advice: I cannot tell.");
  expect(standing()).toBe("0/1 landed · 1 blocked");
  expect((await p.cli(["status"])).stdout).toMatch(
    /Task 1 is blocked\. No progress.*\n {2}Still to fix: `until .*`: failed\n/,
  );
  // Without the id, this advice would discard the latest run, which may be another.
  await expect(run.finish("discard")).rejects.toThrow(`deputant finish discard --confirm discard --run ${run.id}`);
});
