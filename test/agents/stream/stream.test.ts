import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { openSession } from "../session.ts";

const RESULT = JSON.stringify({
  type: "result",
  subtype: "success",
  is_error: false,
  session_id: "s",
  result: "Done.",
});

/** A `claude` that misbehaves in ways that the real one cannot be made to. */
function brokenClaude(script) {
  const bin = scratch();
  writeFiles(bin, { claude: `#!/bin/sh\n${script}\n` });
  chmodSync(join(bin, "claude"), 0o755);
  return openSession("claude", {
    env: { HOME: scratch(), PATH: [bin, process.env.PATH].join(delimiter), ANTHROPIC_API_KEY: "dummy" },
  });
}

test("a result ends the turn even if the process lingers", async () => {
  const { turn } = await brokenClaude(`echo '${RESULT}'; sleep 600`);

  expect((await turn("")).end).toEqual({ kind: "finished", text: "Done." });
});

test("a result counts whatever the exit code, and a cost that it lacks is unknown", async () => {
  const { turn } = await brokenClaude(`echo '${RESULT}'; exit 1`);
  const { end, usage } = await turn("");

  expect(end.kind).toBe("finished");
  expect(usage).not.toHaveProperty("cost");
});

test("exit code 0 without any event means that it cannot start", async () => {
  const { turn } = await brokenClaude("echo Done.; echo unknown option >&2");

  expect((await turn("")).end).toMatchObject({
    cause: "cannot-start",
    message: expect.stringContaining("exited with code 0.\nunknown option"),
  });
});
