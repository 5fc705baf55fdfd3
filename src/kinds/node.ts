// Finds a Node package's package manager, its install command and its test scripts.
import { join, relative } from "node:path/posix";
import picomatch from "picomatch";
import { parseDocument } from "yaml";
import { z } from "zod";
import { parseAs } from "../json.ts";
import { shellWord } from "../text.ts";
import type { Commands, Folder, ProjectFolder } from "./folder.ts";
import { LANGUAGES } from "./languages.ts";

const table = z.record(z.string(), z.string().catch("")).catch({});
const globs = z.array(z.string());
const workspacesSchema = globs.or(z.object({ packages: globs }).transform(({ packages }) => packages)).catch([]);
const manifestSchema = z.object({
  name: z.string().catch(""),
  main: z.unknown().optional(),
  exports: z.unknown().optional(),
  scripts: table,
  dependencies: table,
  devDependencies: table,
  optionalDependencies: table,
  peerDependencies: table,
  workspaces: workspacesSchema,
  packageManager: z.string().catch(""),
});
type Manifest = z.infer<typeof manifestSchema>;

interface Package {
  folder: Folder;
  manifest: Manifest;
}

/** With a lockfile, an install follows it exactly. Without one, it writes none. */
const TOOLS = [
  { name: "pnpm", lockfiles: ["pnpm-lock.yaml"], locked: "install --frozen-lockfile", loose: "install --no-lockfile" },
  { name: "yarn", lockfiles: ["yarn.lock"], locked: "install --frozen-lockfile", loose: "install --no-lockfile" },
  {
    name: "bun",
    lockfiles: ["bun.lock", "bun.lockb"],
    locked: "install --frozen-lockfile",
    loose: "install --no-save",
  },
];
const NPM = {
  name: "npm",
  lockfiles: ["package-lock.json", "npm-shrinkwrap.json"],
  locked: "ci --no-audit --no-fund",
  loose: "install --no-package-lock --no-audit --no-fund",
};
/** Yarn 2 and later run no script without a lockfile. Like all that set-up makes, it stays out of a change. */
const MODERN_YARN = { locked: "install --immutable", loose: "install --no-immutable" };
/** The pnpm that reads a lockfile, by the lockfile's major version. */
const OLDER_PNPM: Record<string, string> = { 5: "7", 6: "8" };

const HOOKS = ["install", "postinstall", "prepare"];
const TEST_SCRIPT = /^(tests?|unit|spec|jest|mocha|vitest|e2e)([:_-]|$)|[:_-]tests?$/;
const UNIT_SCRIPT = /^(test[:_-]unit|unit([:_-]tests?)?)$/;
const END_TO_END = /\b(e2e|integration|browser|playwright|cypress|wdio|nightwatch|testcafe)\b/;
const INTERACTIVE = /watch(All)?\b(?!=| false)|\b(debug|ui|dev|update|u|build|clean|lint|serve|setup)$/;
/** A script with such a name usually runs the same tests as another, so it is used only if there is no other. */
const VARIANT = /\b(ci|all|run|once|cov|coverage|verbose)$/;
const REACHES_MEMBERS =
  /workspace|\s(-ws?|-r|--recursive|--filter|-F)\b|\b(turbo|lerna|nx|wireit|jest|vitest)\b|packages\//;

export async function nodeCommands(folder: ProjectFolder): Promise<Commands> {
  const manifest = parseAs(manifestSchema, await folder.read("package.json"));
  // A broken manifest has to fail the check, not switch it off. npm says what is wrong with it.
  if (!manifest) return { tests: ["npm test"] };

  const own = { folder, manifest };
  const monorepo = await monorepoOf(folder);
  const tool = await toolOf(monorepo ?? own, folder.isInstalled);
  const run = (script: string) =>
    `${tool.program} ${script === "test" && tool.name !== "bun" ? "" : "run "}${shellWord(script)}`;
  if (monorepo && testsItsMembers(monorepo.manifest)) return { tests: [], isMember: true };

  const scripts = testScripts(manifest);
  const needs = await buildNeededBy(folder, manifest, scripts);
  const tests = scripts.map((script, index) => (needs && index === 0 ? `${run("build")} && ` : "") + run(script));
  if (needs === "members" && tests.length === 0) tests.push(run("build"));
  if (tests.length === 0 && tool.name === "bun" && (await folder.hasTests())) tests.push(`${tool.program} test`);
  const leftOut = endToEndScripts(manifest)
    .filter((script) => !scripts.includes(script))
    .map((script) => `\`${tool.name} run ${shellWord(script)}\`, an end-to-end suite`);
  if (monorepo) return { tests, leftOut, isMember: true };
  return { setup: needsInstall(own) ? tool.install : undefined, tests, leftOut };
}

/** The outer package that lists this one among its workspaces. */
async function monorepoOf({ path, outer }: ProjectFolder): Promise<Package | undefined> {
  for (const folder of outer) {
    const manifest = parseAs(manifestSchema, await folder.read("package.json"));
    if (!manifest) continue;
    const yaml = await folder.read("pnpm-workspace.yaml");
    const listed = yaml ? workspacesSchema.parse(parseDocument(yaml).toJS()) : manifest.workspaces;
    const patterns = (excluded: boolean) =>
      listed.flatMap((glob) => (glob.startsWith("!") === excluded ? join(glob.replace(/^!/, ""), "package.json") : []));
    const isMember = picomatch(patterns(false), { ignore: patterns(true) });
    if (isMember(join(relative(folder.path, path), "package.json"))) return { folder, manifest };
  }
  return undefined;
}

async function toolOf(
  { folder: { has, read }, manifest: { packageManager } }: Package,
  isInstalled: ProjectFolder["isInstalled"],
): Promise<{ name: string; program: string; install: string }> {
  const tools = [...TOOLS, NPM];
  const [, declared, pinned] = /^(\w+)@(\d[\w.-]*)/.exec(packageManager) ?? [];
  const tool =
    tools.find(({ name }) => name === declared) ??
    tools.find(({ lockfiles }) => lockfiles.some(has)) ??
    tools.find(({ name }) => has(`${name}-workspace.yaml`) || has(`${name}fig.toml`)) ??
    NPM;
  const { name } = tool;
  const isModernYarn = name === "yarn" && (has(".yarnrc.yml") || Number.parseInt(pinned ?? "1", 10) > 1);

  /** The makers' own package on npm, for a machine that lacks the tool. */
  async function release(): Promise<string> {
    if (name === "yarn") return isModernYarn ? `--package @yarnpkg/cli-dist@${pinned ?? 4} yarn` : "yarn@1";
    if (name !== "pnpm" || pinned) return `${name}@${pinned ?? "latest"}`;
    return `pnpm@${OLDER_PNPM[/^lockfileVersion: '?(\d+)/.exec(await read("pnpm-lock.yaml"))?.[1] ?? ""] ?? 10}`;
  }

  const program = tool === NPM || isInstalled(name) ? name : `npx --yes ${await release()}`;
  const { locked, loose } = isModernYarn ? MODERN_YARN : tool;
  return { name, program, install: `${program} ${tool.lockfiles.some(has) ? locked : loose}` };
}

/** The `test` script and a unit suite that it misses; without one, every script that runs tests by itself. */
function testScripts(manifest: Manifest): string[] {
  const { scripts } = manifest;
  const text = (name: string) => scripts[name] ?? "";
  const endToEnd = endToEndScripts(manifest);
  const usable = Object.keys(scripts).filter(
    (name) =>
      TEST_SCRIPT.test(name) &&
      !/^\s*$|^echo .*no tests?\b/i.test(text(name)) &&
      (name === "test" ||
        !(endToEnd.includes(name) || INTERACTIVE.test(name) || /--watch(All)?( |$)/.test(text(name)))),
  );
  const units = usable.filter((name) => UNIT_SCRIPT.test(name));
  if (usable.includes("test")) {
    const whole = withCalledScripts(manifest, "test");
    if (units.length > 0 && (endToEnd.includes("test") || /--watch(All)?( |$)/.test(text("test")))) return units;
    const isReached = (name: string) => {
      const runner = LANGUAGES.javascript.runner.exec(text(name))?.[0] ?? text(name);
      return whole.includes(name) || whole.includes(":*") || whole.includes(runner);
    };
    return ["test", ...units.filter((name) => !isReached(name))];
  }
  const distinct = usable.filter(
    (name) => !VARIANT.test(name) && !usable.some((other) => name.startsWith(`${other}:`)),
  );
  return distinct.length > 0 ? distinct : usable.slice(0, 1);
}

/** The end-to-end scripts that `test` does not start. `test` itself counts as one if it only drives a browser. */
function endToEndScripts(manifest: Manifest): string[] {
  const whole = withCalledScripts(manifest, "test");
  return Object.entries(manifest.scripts).flatMap(([name, text]) => {
    if (!TEST_SCRIPT.test(name) || INTERACTIVE.test(name)) return [];
    const drivesBrowser = /^(npx )?(playwright test|cypress run)\b/.test(text);
    return (drivesBrowser || END_TO_END.test(name)) && (name === "test" || !whole.includes(name)) ? name : [];
  });
}

/** A script's text, with that of its `pre` script and of every script that they name. */
function withCalledScripts({ scripts }: Manifest, name: string): string {
  const reached = new Set([`pre${name}`, name]);
  for (const script of reached) {
    for (const word of scripts[script]?.split(/[\s"';&]+/) ?? []) if (Object.hasOwn(scripts, word)) reached.add(word);
  }
  return [...reached].map((script) => scripts[script] ?? "").join("\n");
}

function testsItsMembers(manifest: Manifest): boolean {
  return testScripts(manifest).some((name) => REACHES_MEMBERS.test(withCalledScripts(manifest, name)));
}

/**
 * Whether `build` has to run before the tests, because they load files that git ignores and that no script builds on
 * the way. Those files are the package's `own`, or those of its monorepo's `members`.
 */
async function buildNeededBy(
  folder: ProjectFolder,
  manifest: Manifest,
  scripts: string[],
): Promise<"own" | "members" | undefined> {
  if (!manifest.scripts.build) return undefined;
  const builds = [...scripts, ...HOOKS].map((name) => withCalledScripts(manifest, name));
  if (builds.some((text) => /\b(build|tsc|turbo)\b(?!\/| --noEmit)/.test(text))) return undefined;

  const ignored = await Promise.all([folder, ...folder.outer].map(({ read }) => read(".gitignore")));
  const outputs = ["dist", "build", "lib", "out"].filter((name) =>
    new RegExp(`^(\\S*/)?${name}/?\\**\\s*$`, "m").test(ignored.join("\n")),
  );
  if (outputs.length === 0) return undefined;
  const built = `(${outputs.join("|")})[/"']`;
  const isEntryBuilt = ({ main, exports }: Manifest) =>
    new RegExp(`["/]${built}`).test(JSON.stringify([main, exports]));

  const texts = await folder.readAll(
    isMonorepo({ folder, manifest }) ? folder.inner.map((path) => `${path}/package.json`) : [],
  );
  const members = texts.flatMap((text) => parseAs(manifestSchema, text) ?? []);
  const tested = members.filter((member) => testsItsMembers(manifest) || testScripts(member).length > 0);
  const isUsed = ({ name }: Manifest) =>
    tested.some((user) => name in user.dependencies || name in user.devDependencies);
  if (members.some((member) => isEntryBuilt(member) && isUsed(member))) return "members";

  const target = `(\\.\\.?/)+${built}${isEntryBuilt(manifest) ? `|\\.\\./?["']` : ""}`;
  const loadsBuilt = new RegExp(`(from |require\\(|import\\()["'](${target})`);
  return (await folder.readAll(folder.testFiles)).some((text) => loadsBuilt.test(text)) ? "own" : undefined;
}

function isMonorepo({ folder, manifest }: Package): boolean {
  return manifest.workspaces.length > 0 || folder.has("pnpm-workspace.yaml");
}

function needsInstall({ folder, manifest }: Package): boolean {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies, scripts } = manifest;
  const names = Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies, ...peerDependencies });
  return (
    names.length > 0 ||
    isMonorepo({ folder, manifest }) ||
    folder.has("binding.gyp") ||
    HOOKS.some((name) => name in scripts)
  );
}
