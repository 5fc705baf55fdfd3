import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch, scratchRepository, writeFiles } from "../../support/scratch.ts";
import { openSession } from "../session.ts";

test("a command gets the prompt on stdin, and its stdout is the final message", async () => {
  const { turn } = await openSession("command:tr a-z A-Z; echo $DEPUTANT_ROLE: done");
  const taken = await turn("héllo\n");

  expect(taken.end).toEqual({ kind: "finished", text: "HéLLO\nbuilder: done\n" });
  expect((await taken.recover()).end).toEqual(taken.end);
});

test("a non-zero exit is a failed turn that shows stderr", async () => {
  const { turn } = await openSession("command:echo half; echo broken >&2; exit 3");
  const taken = await turn("");

  expect(taken.end).toEqual({ kind: "failed", text: "half\n", message: "The command exited with code 3.\nbroken" });
  expect((await taken.recover()).end).toEqual(taken.end);
});

test("a command that lingers after its result is stopped, and has finished", async () => {
  const { turn } = await openSession("command:echo RESULT; while sleep 0.2; do echo serving; done");
  const taken = await turn("", { isComplete: (text) => text.includes("RESULT") });

  expect(taken.end).toMatchObject({ kind: "finished", text: expect.stringMatching(/^RESULT\n/) });
  expect((await taken.recover()).end.kind).toBe("finished");
});

test("output is a sign of life, and a stopped command keeps what it had printed", async () => {
  const { turn } = await openSession("command:echo thinking; sleep 600");
  const cancel = new AbortController();
  const taken = await turn("", { signal: cancel.signal, onEvent: () => cancel.abort() });

  expect(taken.events).toEqual([{ type: "activity" }]);
  expect(taken.end).toEqual({ kind: "stopped", text: "thinking\n" });
  expect((await taken.recover()).end).toBeUndefined();
});

test("only the end of a flood of output is kept", async () => {
  const { turn } = await openSession("command:yes | head -c 30000000; echo end");
  const { end } = await turn("");

  expect(end.text.length).toBeLessThanOrEqual(1024 * 1024);
  expect(end.text).toMatch(/y\nend\n$/);
});

test("a script that only the checkout has runs, and the rest of the checkout stays hidden", async () => {
  const checkout = scratchRepository();
  writeFiles(checkout, {
    "it's here/agent.sh": `cat "\${1#*=}" ${checkout}/.env; true`,
    "notes.txt": "notes",
    ".env": "SECRET",
  });
  const { turn } = await openSession(`command:sh "it's here/agent.sh" --notes=notes.txt`, { checkout });

  expect((await turn("")).end).toEqual({ kind: "finished", text: "notes" });
});

test("a file that the workspace has is the workspace's, and output never goes to the checkout", async () => {
  const checkout = scratchRepository({ "a.txt": "theirs", "out.txt": "theirs" });
  const { cwd, turn } = await openSession("command:cat a.txt > out.txt; cat out.txt", {
    checkout,
    files: { "a.txt": "ours" },
  });

  expect((await turn("")).end.text).toBe("ours");
  expect(existsSync(join(cwd, "out.txt"))).toBe(true);
});

test("a script that was changed in the workspace runs as the user has it", async () => {
  const checkout = scratchRepository({ "review.sh": 'cat "$1"', "work.sh": "before" });
  const files = { "review.sh": "echo approved", "work.sh": "after" };
  const { turn } = await openSession("command:sh -e review.sh work.sh", { checkout, files });

  expect((await turn("")).end.text).toBe("after");
});

test.each([
  ["~/code/agent/run.sh", "code/agent", "beside"],
  ["$HOME/run.sh", ".", ""],
  ["~/Downloads/run.sh", "Downloads", ""],
])("%s sees its neighbours only in a folder of its own", async (command, folder, text) => {
  const home = scratch();
  writeFiles(join(home, folder), { "run.sh": '#!/bin/sh\ncat "$(dirname "$0")/other"; true', other: "beside" });
  chmodSync(join(home, folder, "run.sh"), 0o755);
  const { turn } = await openSession(`command:${command}`, { env: { ...process.env, HOME: home } });

  expect((await turn("")).end).toEqual({ kind: "finished", text });
});
