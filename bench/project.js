// Scratch projects. Everything that the benchmark writes lies under one temporary folder.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const SCRATCH = realpathSync(mkdtempSync(join(tmpdir(), "deputant-bench-")));
export const AGENT = pathOf("agent.sh");
/** What npm and the test runner take before any test. */
const START_UP_SECONDS = 0.25;
/** What the runner takes for each further test file. */
const FILE_SECONDS = 0.05;

/** A path from this folder. */
export function pathOf(name) {
  return fileURLToPath(new URL(name, import.meta.url));
}

/** A repository with one commit, a home of its own, and the scenario that its simulated agent follows. */
export async function createProject({
  files = {},
  build = 0,
  review = 0,
  suite,
  rejects = [],
  conflicts = [],
  order = [],
}) {
  const project = createHome();
  const { root, cwd, run } = project;
  writeFiles(root, {
    "scenario.sh": `BUILD=${build} REVIEW=${review} REJECTS='${rejects.join(" ")}' CONFLICTS='${conflicts.join(" ")}' ORDER='${JSON.stringify(order)}'\n`,
  });
  writeFiles(cwd, {
    "test.sh": "test -f tasks/README\n",
    "tasks/README": "A file for each task.\n",
    ...(suite && nodeProject(suite)),
    ...files,
  });
  await run("sh", ["-c", "git init -qb main && git add -A && git commit -qm Start && git repack -adq"]);
  return { ...project, suite, scenario: join(root, "scenario.sh") };
}

/**
 * An empty folder for a repository, and a home of its own. `run` starts a program there with none of the caller's
 * variables but those given. `runBare` adds the least to a short one's time.
 */
export function createHome(variables = {}) {
  const root = mkdtempSync(join(SCRATCH, "project-"));
  const [cwd, home] = ["repository", "home"].map((name) => join(root, name));
  const env = { ...variables, PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`, HOME: home };
  const run = (program, args, options) => execa(program, args, { cwd, env, extendEnv: false, ...options });
  const runBare = (program, ...args) => execFileSync(program, args, { cwd, env });
  mkdirSync(cwd);
  writeFiles(home, { ".gitconfig": "[user]\nname = bench\nemail = bench@localhost\n[gc]\nauto = 0\n" });
  return { root, cwd, home, env, run, runBare };
}

/**
 * Its old test waits, as one with a server would, so that `npm test` takes about `seconds` and a new test file far less.
 * The wait shrinks as test files are added, so that the suite takes as long at the end of a plan as at its start.
 */
function nodeProject(seconds) {
  const added = 'require("node:fs").readdirSync(__dirname).length - 1';
  const wait = `${(seconds - START_UP_SECONDS) * 1000} - ${FILE_SECONDS * 1000} * (${added})`;
  return {
    "package.json": JSON.stringify({ name: "parts", scripts: { test: "node --test" } }),
    "src/parts/README": "A module for each task.\n",
    "test/old.test.js": `require("node:test")("waits", () => new Promise((end) => setTimeout(end, Math.max(0, ${wait}))));\n`,
  };
}

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** `count` small source files, a hundred to a folder. */
export function manyFiles(count) {
  const entry = (_, n) => [`src/${Math.floor(n / 100)}/${n}.js`, `export const value = ${n};\n`];
  return Object.fromEntries(Array.from({ length: count }, entry));
}
