// npm run bench -- [ROW...] [--scale 0.2] [--agent SPEC] [--repository CLONE]. See docs/performance.md.
import { rmSync } from "node:fs";
import { cpus, loadavg, totalmem, type } from "node:os";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { table } from "./format.js";
import { Skipped } from "./measure.js";
import { SCRATCH } from "./project.js";
import { carryOn, repository } from "./rows/carry-on.js";
import { dashboard, features } from "./rows/features.js";
import { check, manyTasks } from "./rows/growth.js";
import { prompts } from "./rows/prompts.js";
import { conflicts, longBuilds, real } from "./rows/real.js";
import { reviews } from "./rows/reviews.js";

/** Each yields `[heading, line]`: a line for the table with that heading. */
const ROWS = {
  real,
  prompts,
  "many-tasks": manyTasks,
  check,
  "long-builds": longBuilds,
  conflicts,
  features,
  "carry-on": carryOn,
  repository,
  dashboard,
  reviews,
};

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      scale: { type: "string", default: "1" },
      agent: { type: "string" },
      repository: { type: "string" },
      "no-sandbox": { type: "boolean" },
    },
  });
  const scale = Number(values.scale);
  if (!(scale > 0) || positionals.some((name) => !Object.hasOwn(ROWS, name))) {
    console.error(
      `Usage: npm run bench -- [ROW...] [--scale 0.2] [--agent SPEC] [--repository CLONE]\nRows: ${Object.keys(ROWS).join(", ")}`,
    );
    process.exitCode = 2;
  } else await run(positionals.length > 0 ? positionals : Object.keys(ROWS), scale, values);
} finally {
  rmSync(SCRATCH, { recursive: true, force: true });
}

async function run(names, scale, options) {
  const agent = { build: 3 * scale, review: 1.5 * scale, suite: 1.2 * scale };
  const git = (await execa("git", ["--version"])).stdout;
  const machine = `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}`;
  console.log(`${machine}, Node ${process.version}, ${git}.`);
  if (names.some((name) => ["real", "long-builds", "conflicts"].includes(name))) {
    console.log(
      `Agent time is simulated: ${+agent.build.toFixed(3)} s a build, ${+agent.review.toFixed(3)} s a review.`,
    );
  }

  const tables = new Map();
  for (const name of names) {
    console.error(`${name} (load ${loadavg()[0].toFixed(1)})`);
    try {
      for await (const [heading, line] of ROWS[name](agent, options)) {
        console.error(`  ${Object.values(line).join(" | ")}`);
        tables.set(heading, [...(tables.get(heading) ?? []), line]);
      }
    } catch (error) {
      // One broken row must not cost the figures of the others.
      console.log(`\n${name} ${error instanceof Skipped ? "was skipped" : "failed"}: ${error.message}`);
      if (!(error instanceof Skipped)) process.exitCode = 1;
    }
  }
  for (const [heading, lines] of tables) console.log(`\n## ${heading}\n\n${table(lines)}`);
}
