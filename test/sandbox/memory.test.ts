// @module-tag slow
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { layout } from "./rig.ts";

test.skipIf(process.platform !== "linux").each([
  ["unread lines", "yes 0123456789012345678901234567890123456789", false],
  ["one line that is read", "cat /dev/zero", true],
])("the engine and its keeper each stay under 300 MB through 1 GB of %s", (_, flood, read) => {
  const { options, cwd, home, spool } = layout({ confined: false });
  const argv = ["sh", "-c", `${flood} | head -c 1000000000; grep VmHWM /proc/$PPID/status >&2`];
  const engine = `
    import { readFileSync } from "node:fs";
    import { openSandbox } from ${JSON.stringify(new URL("../../dist/worker/sandbox/open.js", import.meta.url))};
    const sandbox = await openSandbox(${JSON.stringify(options)});
    const launched = await sandbox.launch(${JSON.stringify({ argv, cwd, home, spool })});
    let bytes = 0;
    if (${read}) for await (const chunk of launched.stdout()) bytes += chunk.length;
    console.log(bytes, (await launched.exited).stderr, readFileSync("/proc/self/status", "utf8"));
    await sandbox.close();`;
  const report = execFileSync(process.execPath, ["--input-type=module", "-e", engine], { encoding: "utf8" });
  const [keeperKb, engineKb] = [...report.matchAll(/VmHWM:\s+(\d+)/g)].map(([, peak]) => Number(peak));

  expect(Number.parseInt(report, 10)).toBe(read ? 1e9 : 0);
  expect(engineKb / 1024).toBeLessThan(300);
  expect(keeperKb / 1024).toBeLessThan(300);
});
