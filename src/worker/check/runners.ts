// Gets a result for each test from whatever runner a command starts. The command is never rewritten: its
// environment loads the listeners in `assets/reporters/`, and puts a shim before the tools that need a flag.
import { chmodSync, copyFileSync, cpSync, existsSync, lstatSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { assetPath } from "../../files.ts";
import type { CommandRun } from "../../vocabulary.ts";
import { maskWithin } from "../sandbox/mask.ts";
import { removeTree } from "../workspace/files.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type CommandOptions, runCommand } from "./command.ts";
import { type Reported, readCargo, readGo, readJest, readJunit, readResultLines, readTap } from "./formats.ts";

export interface TestResult extends Reported {
  /** The file and the title. Unique in its suite, and the same in every workspace. */
  name: string;
  /** From the repository's root; for Cargo, from the crate's. */
  file?: string;
}

export interface SuiteRun {
  run: CommandRun;
  /** Empty where the runner left no report. */
  tests: TestResult[];
  /** Whether the command failed in a way that failed tests do not explain, as in a crash or a lint step. */
  broke: boolean;
  /** Whether it exited with a failure, so that a later part of it may not have run. */
  stopped?: boolean;
}

export interface SuiteStep extends Pick<CommandRun, "kind" | "command"> {
  /** Has runners exit 0 after failed tests, so that all of the command runs. `run.passed` still counts those. */
  keepGoing?: boolean;
}

interface Runner {
  /** The programs that `shim.sh` stands in for. */
  shims?: string[];
  /** The names of its reports in the report folder. */
  reports?: string;
  /** The reports that it writes into the project without being asked. */
  ownReports?: string;
  /** It exits with a failure after a failed test, even under `keepGoing`. */
  stops?: boolean;
  read(text: string): Reported[] | Promise<Reported[]>;
}

const RUNNERS: Record<string, Runner> = {
  "node:test, Mocha, pytest, unittest": {
    shims: ["node", "python", "python3", "pytest"],
    reports: "*.results.jsonl",
    read: readResultLines,
  },
  "Jest, Vitest": { reports: "*.jest.json", read: readJest },
  Go: { shims: ["go"], reports: "*.go.jsonl", read: readGo },
  Cargo: { shims: ["cargo"], reports: "*.cargo.log", read: readCargo },
  CTest: { shims: ["ctest"], reports: "*.ctest.xml", read: readJunit },
  Maven: { ownReports: "**/target/{surefire,failsafe}-reports/TEST-*.xml", read: readJunit },
  Gradle: { ownReports: "**/build/test-results/**/TEST-*.xml", stops: true, read: readJunit },
};

const LARGEST_REPORT = 128 * 2 ** 20;

/** A tool that is missing gets no shim, so that a script which looks for it finds none. */
const PRELUDE = `
for shim in "$DEPUTANT_HOOKS"/bin/*; do command -v "\${shim##*/}" >/dev/null || rm "$shim"; done
export PATH="$DEPUTANT_HOOKS/bin:$PATH" PYTHONPATH="$DEPUTANT_HOOKS\${PYTHONPATH:+:$PYTHONPATH}"
export NODE_OPTIONS="$NODE_OPTIONS $DEPUTANT_NODE_OPTION"
if [ -n "$DEPUTANT_KEEP_GOING" ]; then
  export MAVEN_OPTS="$MAVEN_OPTS -Dmaven.test.failure.ignore=true" GRADLE_OPTS="$GRADLE_OPTS -Dorg.gradle.continue=true"
fi`;

/** Runs a test command once, in a workspace that is set up. */
export async function runSuite(
  options: CommandOptions,
  workspace: Workspace,
  { keepGoing, ...step }: SuiteStep,
  signal?: AbortSignal,
): Promise<SuiteRun> {
  // The hooks lie outside the work tree, so that no report becomes part of a change. Their path never varies, since
  // build caches compare PATH, and it ends in `node_modules`, since coverage tools ignore such a folder.
  const hooks = join(dirname(workspace.path), "reporters", "node_modules");
  const folder = join(hooks, "reports");
  await installHooks(hooks);
  const started = lstatSync(hooks).ctimeMs;
  const env = {
    DEPUTANT_HOOKS: hooks,
    DEPUTANT_REPORTS: folder,
    DEPUTANT_NODE: process.execPath,
    DEPUTANT_NODE_OPTION: `--require ${JSON.stringify(join(hooks, "node.cjs"))}`,
    ...(keepGoing && { DEPUTANT_KEEP_GOING: "1" }),
  };
  const access = { env, writable: [hooks], readable: [process.execPath] };
  const run = await runCommand(
    options,
    workspace,
    { ...step, prelude: PRELUDE, access, mayHaveFailed: keepGoing },
    signal,
  );

  const reports = await Promise.all(
    Object.values(RUNNERS).map(async ({ reports, ownReports = "", stops, read }) => {
      const texts = await (reports ? textsIn(folder, reports, started) : textsIn(workspace.path, ownReports, started));
      const results = await Promise.allSettled(texts.map(async (text) => read(text)));
      return { stops, results: results.flatMap((result) => (result.status === "fulfilled" ? result.value : [])) };
    }),
  );
  if (reports.every(({ results }) => results.length === 0) && existsSync(run.log)) {
    reports.push({ stops: true, results: await readTap(readFileSync(run.log, "utf8")) });
  }

  const failing = reports.filter(({ results }) => results.some(({ status }) => status === "failed"));
  // A hook writes `forgiven` when it turns a failed exit into 0. A failed test must then show in some report.
  const lostReport = failing.length === 0 && existsSync(join(folder, "forgiven"));
  const explained = failing.some(({ stops }) => stops || !keepGoing) && !run.timedOut;
  const broke = lostReport || (!run.passed && !explained);
  const passed = run.passed && !broke && !(keepGoing && failing.length > 0);
  const results = maskWithin(
    reports.flatMap(({ results }) => results),
    options.secrets ?? [],
  );
  // The reports hold output that is not masked.
  await removeTree(hooks);
  return { run: { ...run, passed }, tests: named(results, realpathSync(workspace.path)), broke, stopped: !run.passed };
}

/** Afresh for each command, since one that was cancelled leaves its files. */
async function installHooks(hooks: string): Promise<void> {
  await removeTree(hooks);
  cpSync(assetPath("reporters"), hooks, { recursive: true });
  for (const name of ["bin", "reports"]) mkdirSync(join(hooks, name));
  for (const tool of Object.values(RUNNERS).flatMap(({ shims = [] }) => shims)) {
    copyFileSync(join(hooks, "shim.sh"), join(hooks, "bin", tool));
    chmodSync(join(hooks, "bin", tool), 0o755);
  }
}

/**
 * The texts of the files that match and were written since then, oldest first. No link is followed, since the code
 * under test could have made it.
 */
async function textsIn(folder: string, pattern: string, since: number): Promise<string[]> {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const { glob } = await import("tinyglobby");
  const ignore = ["**/{node_modules,src,target/debug,target/test-classes}/**"];
  const paths = await glob(pattern, { cwd: folder, absolute: true, followSymbolicLinks: false, ignore });
  return paths
    .map((path) => ({ path, stats: lstatSync(path) }))
    .filter(({ stats }) => stats.isFile() && stats.mtimeMs >= since && stats.size <= LARGEST_REPORT)
    .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)
    .map(({ path }) => readFileSync(path, "utf8"));
}

/** Tests of one name are numbered in their order. */
function named(results: Reported[], root: string): TestResult[] {
  const seen = new Map<string, number>();
  return results.map((result) => {
    const path = result.file?.startsWith("file://") ? fileURLToPath(result.file) : result.file;
    const file = (path && isAbsolute(path) ? relative(root, path) : path) || undefined;
    const title = result.title.replaceAll(`${root}/`, "");
    const name = [file, title].filter(Boolean).join(" > ");
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    const { status, loadError } = result;
    return { name: count > 1 ? `${name} (${count})` : name, title, file, status, ...(loadError && { loadError }) };
  });
}
