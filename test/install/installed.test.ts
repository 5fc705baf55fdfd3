// Tests the copy that .ci/install has put in DEPUTANT_TEST_PREFIX.
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../mcp/client.ts";
import { project } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const PREFIX = process.env.DEPUTANT_TEST_PREFIX;
const PACKAGE = join(PREFIX, "lib/node_modules/deputant");
const BIN = join(PREFIX, "bin/deputant");
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const manifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

test("it takes at most 150 MB", async () => {
  const megabytes = Number.parseInt((await execa("du", ["-sm", PACKAGE])).stdout, 10);

  expect(megabytes).toBeGreaterThan(1);
  expect(megabytes).toBeLessThanOrEqual(150);
});

test("it has the one version of sandbox-runtime whose inner files the sandbox imports", () => {
  const name = "@anthropic-ai/sandbox-runtime";

  expect(manifest(join(PACKAGE, "node_modules", name)).version).toBe(manifest(PACKAGE).dependencies[name]);
});

test("the demo lands its five tasks", async () => {
  const { stdout } = await execa(BIN, ["demo", "--json"], { cwd: scratch(), env: { TMPDIR: scratch() } });

  expect(JSON.parse(stdout).tasks.map((task) => task.status)).toEqual(Array(5).fill("landed"));
});

test("a plan runs in the sandbox, and the dashboard serves it", async () => {
  const { cwd, agent, filesOn } = project();
  const settings = { agent: agent.spec, sandbox: { writable: [agent.folder] } };
  const env = { XDG_CONFIG_HOME: scratch() };
  writeFiles(env.XDG_CONFIG_HOME, { "deputant/deputant.json": JSON.stringify(settings) });

  const ran = await execa(BIN, ["run", "plan.md", "--json", "--test", `test ! -e ${cwd}/plan.md`], { cwd, env });
  expect(filesOn()).toContain("1.txt");

  const ui = execa(BIN, ["ui", "--json"], { cwd, env, reject: false });
  onTestFinished(() => ui.kill() && ui);
  const url = new URL(JSON.parse(await once(ui.stdout, "data")).url);
  const headers = { Authorization: `Bearer ${url.searchParams.get("token")}` };
  const get = (path) => fetch(new URL(path + url.search, url), { headers });
  for (const path of ["/", "/page.js", "/page.css"]) expect((await get(path)).status, path).toBe(200);
  expect(await (await get("/api/runs")).text()).toContain(JSON.parse(ran.stdout).id);
});

test("the MCP server delegates, and has its manuals", async () => {
  const { delegate, call } = await connect(project(), { program: BIN });

  expect((await delegate("Do it.")).text).toBe("All done.");
  expect((await call("ReadToolDoc", { name: "RunPlan" })).text).toContain("# RunPlan");
});

test("a strict TypeScript program compiles against it, declarations included, and runs", async () => {
  const cwd = scratch();
  const compilerOptions = { strict: true, module: "nodenext", lib: ["es2023"], types: ["node"], skipLibCheck: false };
  writeFiles(cwd, {
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "consumer.mts": readFileSync(here("consumer.mts")),
  });
  mkdirSync(join(cwd, "node_modules/@types"), { recursive: true });
  symlinkSync(PACKAGE, join(cwd, "node_modules/deputant"));
  symlinkSync(here("../../node_modules/@types/node"), join(cwd, "node_modules/@types/node"));

  await execa(here("../../node_modules/.bin/tsc"), { cwd });

  expect((await execa("node", ["consumer.mjs"], { cwd })).stdout).toBe("done delegate true");
});
