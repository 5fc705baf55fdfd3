import { z } from "zod";
import { parseAs } from "../json.ts";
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
    NPM;
  const { test } = manifest.scripts;
  const hasTest = typeof test === "string" && test.trim() !== "" && !/^echo .*no test specified/.test(test);
  const commands = { test: hasTest ? `${tool.name} ${tool.name === "bun" ? "run test" : "test"}` : undefined };
  if (!needsInstall(manifest, project)) return commands;

  const isLocked = tool.lockfiles.some(project.has);
  const isModernYarn =
    tool.name === "yarn" && (project.has(".yarnrc.yml") || /^yarn@[2-9]/.test(manifest.packageManager));
  const modernYarn = isLocked ? "install --immutable" : "install --no-immutable && rm yarn.lock";
  const hooks = ["postinstall", "prepare"].filter((name) => name in manifest.scripts);
  return {
    ...commands,
    setup: `${tool.name} ${isModernYarn ? modernYarn : isLocked ? tool.locked : tool.loose}`,
    rebuild: hooks.map((name) => `${tool.name} run ${name}`).join(" && ") || undefined,
  };
}

function needsInstall(manifest: Manifest, project: Project): boolean {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies, workspaces } = manifest;
  const names = Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies, ...peerDependencies });
  return names.length > 0 || workspaces !== undefined || project.has("pnpm-workspace.yaml");
}
