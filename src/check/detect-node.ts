import { dirname, join } from "node:path/posix";
import { z } from "zod";
import { parseAs } from "../json.ts";
import { shellWord } from "../text.ts";
import type { Commands, Project } from "./project.ts";

const table = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  scripts: table,
  dependencies: table,
  devDependencies: table,
  optionalDependencies: table,
  peerDependencies: table,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(""),
});
type Manifest = z.infer<typeof manifestSchema>;
/** A package of a monorepo. */
type Member = Manifest & { folder: string };

const globs = z.array(z.string());
const workspacesSchema = globs.or(z.object({ packages: globs }).transform(({ packages }) => packages)).catch([]);
const HOOKS = ["postinstall", "prepare"];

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

export async function detectNode(project: Project): Promise<Commands> {
  if (!project.has("package.json")) return {};
  const manifest = parseAs(manifestSchema, await project.read("package.json"));
  // A broken manifest has to fail the check, not switch it off. npm says what is wrong with it.
  if (!manifest) return { test: "npm test" };

  const tools = [...TOOLS, NPM];
  const tool =
    tools.find(({ name }) => manifest.packageManager.startsWith(`${name}@`)) ??
    tools.find(({ lockfiles }) => lockfiles.some(project.has)) ??
    tools.find(({ name }) => project.has(`${name}-workspace.yaml`)) ??
    NPM;
  const isModernYarn =
    tool.name === "yarn" && (project.has(".yarnrc.yml") || /^yarn@[2-9]/.test(manifest.packageManager));
  // npm can run the scripts of any monorepo that has a node_modules, which one of Yarn 2 or later may lack.
  const members = isModernYarn ? [] : await membersOf(project, manifest, tool.name);
  const own = `${tool.name} ${tool.name === "bun" ? "run test" : "test"}`;
  const commands = { test: hasTest(manifest) ? own : testMembers(tool.name, members) };
  if (!needsInstall(manifest, project)) return commands;

  const isLocked = tool.lockfiles.some(project.has);
  const modernYarn = isLocked ? "install --immutable" : "install --no-immutable && rm yarn.lock";
  const hooks = [
    ...HOOKS.filter((name) => members.some(({ scripts }) => name in scripts)).map((name) => runIn(tool.name, name)),
    ...HOOKS.filter((name) => name in manifest.scripts).map((name) => `${tool.name} run ${name}`),
  ];
  return {
    ...commands,
    setup: `${tool.name} ${isModernYarn ? modernYarn : isLocked ? tool.locked : tool.loose}`,
    rebuild: hooks.join(" && ") || undefined,
  };
}

async function membersOf(project: Project, { workspaces }: Manifest, tool: string): Promise<Member[]> {
  const yaml = tool === "pnpm" && (await project.read("pnpm-workspace.yaml"));
  const listed = workspacesSchema.parse(yaml ? (await import("yaml")).parseDocument(yaml).toJS() : workspaces);
  if (listed.length === 0) return [];

  const { default: picomatch } = await import("picomatch");
  const patterns = (excluded: boolean) =>
    listed.flatMap((glob) => (glob.startsWith("!") === excluded ? join(glob.replace(/^!/, ""), "package.json") : []));
  const isMember = picomatch(patterns(false), { ignore: ["package.json", ...patterns(true)] });
  const paths = project.paths.filter((path) => isMember(path));
  return (await project.readAll(paths)).flatMap((text, index) => {
    const manifest = parseAs(manifestSchema, text);
    return manifest ? [{ ...manifest, folder: dirname(paths[index] ?? "") }] : [];
  });
}

function hasTest({ scripts: { test } }: Manifest): boolean {
  return typeof test === "string" && test.trim() !== "" && !/^echo .*no test specified/.test(test);
}

function testMembers(tool: string, members: Member[]): string | undefined {
  const tested = members.filter(hasTest);
  if (tested.length === 0) return undefined;
  // The script that `npm init` writes always fails, so where there is one, the others have to be named.
  const hasPlaceholder = members.some((member) => "test" in member.scripts && !hasTest(member));
  return runIn(tool, "test", hasPlaceholder ? tested : []);
}

/** Runs a script in each of these members that has it, or with none named, in all that have. */
function runIn(tool: string, script: string, members: Member[] = []): string {
  const named = (flag: string) => members.map(({ folder }) => `${flag} ${shellWord(`./${folder}`)}`).join(" ");
  return tool === "pnpm"
    ? `pnpm ${named("--filter") || "-r"} run --if-present ${script}`
    : `npm run ${script} ${named("-w") || "--workspaces"} --if-present`;
}

function needsInstall(manifest: Manifest, project: Project): boolean {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies, workspaces } = manifest;
  const names = Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies, ...peerDependencies });
  return names.length > 0 || workspaces !== undefined || project.has("pnpm-workspace.yaml");
}
