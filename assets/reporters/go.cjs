// Stands in for `go test`: saves its JSON events, and prints the text that it would have printed without `-json`.
const { spawn } = require("node:child_process");
const { appendFileSync, writeFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const [report, , ...words] = process.argv.slice(2);
const has = (flag) => words.some((word) => new RegExp(`^--?${flag}(=true)?$`).test(word));
const go = spawn("go", ["test", "-json", ...words], { stdio: ["inherit", "pipe", "inherit"] });
const held = new Map();
let failed = false;

createInterface({ input: go.stdout }).on("line", (line) => {
  appendFileSync(report, `${line}\n`);
  const { Action, Package, Test, Output = "" } = parse(line);
  const key = `${Package} ${Test}`;
  failed ||= Action === "fail";
  if (has("json")) return print(`${line}\n`);
  if (has("v") || !Test) return print(!has("v") && Output === "PASS\n" ? "" : Output);

  if (!Output.startsWith("=== ")) held.set(key, (held.get(key) ?? "") + Output);
  if (Action === "fail") print(held.get(key));
  if (["pass", "fail", "skip"].includes(Action)) held.delete(key);
});

go.on("close", (code) => {
  // Tests that never ended, as after a timeout.
  for (const text of held.values()) print(text);
  const forgiven = failed && process.env.DEPUTANT_KEEP_GOING;
  if (forgiven) writeFileSync(report.replace(/[^/]+$/, "forgiven"), "");
  process.exitCode = forgiven ? 0 : (code ?? 1);
});

function parse(line) {
  try {
    return { ...JSON.parse(line) };
  } catch {
    return { Output: `${line}\n` };
  }
}

function print(text) {
  process.stdout.write(text);
}
