import { execFileSync } from "node:child_process";
import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

const REPORTERS = join(import.meta.dirname, "../../assets/reporters");

function shimFolder() {
  const hooks = scratch();
  cpSync(REPORTERS, hooks, { recursive: true });
  cpSync(join(hooks, "shim.sh"), join(hooks, "bin/node"));
  chmodSync(join(hooks, "bin/node"), 0o755);
  return join(hooks, "bin");
}

test("a check that runs inside another check's tests reaches the real tool", () => {
  const PATH = [shimFolder(), shimFolder(), process.env.PATH].join(":");
  const env = { PATH, DEPUTANT_REPORTS: scratch(), DEPUTANT_NODE_OPTION: "--no-warnings" };

  expect(execFileSync("node", ["-p", "'ran'"], { env, encoding: "utf8", timeout: 15_000 })).toBe("ran\n");
});
