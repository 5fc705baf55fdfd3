// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { openRun } from "../../src/index.ts";
import { canMount, PRIVATE_MOUNTS } from "../support/mounts.ts";
import { CLI, project } from "../support/project.ts";
import { scratch } from "../support/scratch.ts";

test.skipIf(!canMount).each(["builder", "test"])(
  "a disk that fills during a %s stops the run, and a resume loses nothing and blames nobody",
  async (when) => {
    const [disk, once] = [scratch(), join(scratch(), "once")];
    const fill = `test -e ${once} || { touch ${once}; cat /dev/zero >${disk}/filler; }`;
    const script = ({ role, n, write, sh, data }) => {
      if (role !== "builder" || n > 1) return;
      write({ "half.txt": "Half.\n" });
      sh(data.command);
    };
    const p = project({ script, data: { command: when === "builder" ? fill : "true" } });
    const check = when === "test" ? `test ! -e 1.txt || ${fill}` : "true";
    const steps = `mount -t tmpfs -o size=32m none ${disk}; node=$1 cli=$2; shift 2
      "$node" "$cli" run plan.md --json "$@" >${once}.stopped
      rm ${disk}/filler
      "$node" "$cli" resume --json`;
    const args = ["sh", "-c", steps, "sh", process.execPath, CLI, ...p.flags, "--test", check];
    const { stdout } = await execa("unshare", [...PRIVATE_MOUNTS, ...args], {
      cwd: p.cwd,
      env: { XDG_STATE_HOME: disk },
    });

    const { error } = JSON.parse(readFileSync(`${once}.stopped`, "utf8"));
    expect(error).toEqual({ code: "disk-full", message: expect.stringContaining("deputant resume") });
    expect(JSON.parse(stdout)).toMatchObject({ status: "done", tasks: [{ round: 0 }] });
    expect(p.filesOn()).toContain("half.txt");
    expect(p.agent.calls("builder").at(-1).prompt).not.toContain("gave no result");
  },
);

test.runIf(process.platform === "linux")("the engine stays under 200 MB while an agent prints 1 GB", async () => {
  const p = project();
  const peaks = join(scratch(), "peaks");
  const flood = "yes 0123456789012345678901234567890123456789 | head -c 1000000000; echo";
  // The final review comes last, so it sees the peaks of the whole run: its parent is the keeper, and then the engine.
  const peak = `grep -h VmHWM /proc/$PPID/status /proc/$(($(ps -o ppid= -p $PPID)))/status >${peaks}`;
  const agent = `command:case $DEPUTANT_ROLE in builder) ${flood};; final) ${peak};; esac; ${p.agent.spec.slice(8)}`;
  const { exitCode } = await p.cli(["run", "plan.md", "--no-sandbox", "--agent", agent]);

  const [keeper, engine] = readFileSync(peaks, "utf8")
    .match(/\d+/g)
    .map((kb) => Math.round(kb / 1024));
  console.info(`Peak memory: engine ${engine} MB, keeper ${keeper} MB.`);
  expect(exitCode).toBe(0);
  expect(engine).toBeLessThan(200);
  const { layout } = await openRun(undefined, { cwd: p.cwd });
  expect(Number.parseInt((await execa("du", ["-sm", layout.root])).stdout, 10)).toBeLessThan(10);
});
