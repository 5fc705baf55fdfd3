// Only `npm run test:crash` runs this.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { commitFiles, scratch, writeFiles } from "../support/scratch.ts";
import { family } from "./processes.ts";

const AGENT = fileURLToPath(new URL("./crash-agent.sh", import.meta.url));
const PRELOAD = new URL("./crash-preload.js", import.meta.url);

test.runIf(process.env.DEPUTANT_TEST_CRASH === "all")(
  "an amendment and a sync that are killed after each of their events end the same",
  { timeout: 3_600_000 },
  async () => {
    const p = project();
    const [logs, processes] = [scratch(), family()];
    const { run } = await p.run({ agent: `command:sh '${AGENT}' '${logs}'`, test: "! grep -s half *.txt" });
    await run.finish("keep");
    p.git("switch", "-q", "deputant/plan");
    const mine = commitFiles(p.cwd, { "mine.txt": "mine\n" });
    p.git("switch", "-q", "main");
    const moved = commitFiles(p.cwd, { "1.txt": "theirs\n" });

    for (const [command, task] of [
      [["amend", "Add more."], "amend-1"],
      [["sync"], "sync-1"],
    ]) {
      const list = join(logs, `killed-after-${task}`);
      writeFiles("/", { [list]: "", [join(logs, "finished")]: "" });
      const env = { ...processes.env, KILLED_AFTER: list, NODE_OPTIONS: `--import ${PRELOAD}` };
      let kills = 0;
      for (; ; kills++) {
        // Until its task has landed, the same command does as well as a resume.
        const { status } = run.view().tasks.find(({ id }) => id === task) ?? {};
        const again = !status || (status !== "landed" && kills % 2 === 0);
        const { signal, exitCode, all } = await p.cli(again ? command : ["resume"], {
          env,
          all: true,
        });
        if (signal !== "SIGKILL") {
          expect(exitCode, all).toBe(0);
          break;
        }
      }
      expect(readFileSync(list, "utf8")).toContain(`step-ended land ${task} 0`);
      const turns = readFileSync(join(logs, "finished"), "utf8").trim().split("\n");
      expect(turns).toEqual(
        [`builder${task}`, `spec${task}`, `quality${task}`, "final"].map((turn) => `${turn} first`),
      );
      console.info(`${command[0]}: ${kills} kills.`);
    }

    expect(processes.living()).toEqual([]);
    expect(run.view().tasks.map(({ id }) => id)).toEqual(["1", "amend-1", "sync-1"]);
    expect(p.git("rev-parse", "deputant/plan~2", "deputant/plan^2")).toBe(`${mine}\n${moved}`);
    expect([p.read("1.txt"), p.read("amend-1.txt")]).toEqual(["both", "amend-1 first"]);
    expect(p.git("status", "--porcelain")).toBe("");
  },
);
