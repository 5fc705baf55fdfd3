// How long the dashboard takes to open a small run and a large one.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { CHROMIUM, launchChromium } from "../test/web/chromium.js";
import { simulateRun } from "./simulated-run.js";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

/**
 * The median seconds, for 10 tasks and for 1,000, from asking for the page until the run's tasks are painted.
 * Each sample has a new server and an empty browser cache. `undefined` without Chromium.
 */
export async function timeDashboard(rounds = 3) {
  if (!CHROMIUM) return undefined;
  const root = mkdtempSync(join(tmpdir(), "deputant-bench-"));
  const browser = await launchChromium();
  try {
    const runs = [10, 1000].map((count) => ({ count, home: join(root, String(count)), samples: [] }));
    for (const { count, home } of runs) simulateRun(join(home, ".local/state/deputant"), count);
    for (let round = 0; round < rounds; round++) {
      for (const run of runs) run.samples.push(await timeOpening(browser, run));
    }
    const [small, large] = runs.map(({ samples }) => samples.sort((a, b) => a - b)[Math.floor(rounds / 2)]);
    return { small, large };
  } finally {
    await browser.close();
    rmSync(root, { recursive: true, force: true });
  }
}

async function timeOpening(browser, { count, home }) {
  const env = { PATH: process.env.PATH, HOME: home };
  const page = await browser.newPage();
  const server = execa(process.execPath, [CLI, "ui", "--json"], { cwd: home, env, extendEnv: false, reject: false });
  try {
    const [line] = await once(server.stdout, "data");
    await page.goto(`${JSON.parse(line).url}#tab=tasks`, { waitUntil: "commit" });
    const shown = (text) => document.querySelector("[data-task]") && document.body.textContent.includes(text);
    await page.waitForFunction(shown, `${count} landed`);
    const painted = () => new Promise((done) => requestAnimationFrame(() => done(performance.now())));
    return (await page.evaluate(painted)) / 1000;
  } finally {
    await page.close();
    server.kill();
    await server;
  }
}
