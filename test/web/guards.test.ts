import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { patchOf } from "../../src/web/code.ts";
import { projectWith } from "../safety/in-process.ts";
import { scratch } from "../support/scratch.ts";
import { dashboard } from "./dashboard.ts";

test("an agent's question is plain text on the page and in a terminal, and only it can be answered", async () => {
  const p = projectWith(({ role, says }) =>
    role === "builder" ? says({ status: "question", question: "Which\u001b[2J\u202e colour?" }) : undefined,
  );
  const { id, run } = await p.run();
  const { url, call, decide } = await dashboard(p.cwd);
  const { holds } = await call(`runs/${id}`);
  const answer = (more) => decide(id, { type: "answer", task: "1", text: "Blue.", ...more });
  const outputs = await Promise.all([p.cli(["status"]), p.cli(["logs"])]);

  for (const text of [
    JSON.stringify([holds, await call(`runs/${id}/sheet?task=1`)]),
    ...outputs.map(({ stdout }) => stdout),
  ]) {
    expect(text).toContain("Which colour?");
    expect(text).not.toMatch(/\[2J|\u202e/);
  }
  expect((await answer({ questionId: holds[0].questionId + 1 })).error.message).toContain("an earlier question");
  expect((await answer({ text: "x".repeat(1_000_001) })).error.message).toContain("over 1 MB");
  expect(run.view().tasks[0].status).toBe("waiting");
  expect((await fetch(url)).headers.get("content-security-policy")).toContain("require-trusted-types-for 'script'");
});

test.skipIf(process.platform !== "linux")("the dashboard listens on loopback alone", async () => {
  const { port } = new URL((await dashboard(scratch())).url);
  const listener = `0100007F:${Number(port).toString(16).toUpperCase().padStart(4, "0")} 00000000:0000 0A`;

  expect(readFileSync("/proc/net/tcp", "utf8")).toContain(listener);
});

test("a file too large to show is named, and the others are shown", async () => {
  const file = (name, lines) => `diff --git a/${name} b/${name}\n@@ -0,0 +1,${lines} @@\n${"+x\n".repeat(lines)}`;

  expect(await patchOf([file("large", 200_000), file("small", 1)])).toEqual({
    text: file("small", 1),
    omitted: ["diff --git a/large b/large\n"],
  });
});
