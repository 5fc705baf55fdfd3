import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";

/** A variable that everything started under it inherits, even in the sandbox, and a look for such processes. */
export function family() {
  const mark = randomBytes(12).toString("hex");
  const flags = process.platform === "darwin" ? "-axEww" : "axeww";
  const living = () =>
    execFileSync("ps", [flags, "-o", "pid=,command="], { encoding: "utf8", maxBuffer: 1e9 })
      .split("\n")
      .filter((row) => row.includes(`DEPUTANT_MARKS=${mark}`))
      .map((row) => ({ pid: Number.parseInt(row, 10), command: row.slice(0, 300) }));
  return { env: { DEPUTANT_MARKS: mark }, living };
}
