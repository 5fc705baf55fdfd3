// A workspace has two git folders: the agent's `.git`, and one outside its reach through which the engine reads and
// writes the same files. Both are written here directly, which takes a fraction of the time of `git clone`.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { textIn } from "../../files.ts";
import { hiddenPatterns } from "./excludes.ts";
import type { GitSettings } from "./settings.ts";
import type { Site } from "./site.ts";
import type { Submodule } from "./submodules.ts";

interface Contents {
  commit: string;
  settings: GitSettings;
  submodules: Submodule[];
}

const BRANCH = "refs/heads/work";

/** Writes the engine's git folder, and in its `clone/` the model for the agent's. */
export function writeGitFolders(site: Site, { commit, settings, submodules }: Contents): void {
  const shallow = textIn(join(site.store.path, "shallow"));
  const common = {
    HEAD: `ref: ${BRANCH}\n`,
    [BRANCH]: `${commit}\n`,
    config: configText([...formatOf(commit), ...DEFAULTS, ...settings.config]),
    "info/attributes": settings.attributes,
    "objects/info/alternates": `${join(site.store.path, "objects")}\n`,
    ...(shallow !== undefined && { shallow }),
  };

  // Git never looks into a submodule's folder, so only an empty index clears one that has gone or moved.
  const list = submodules.map(({ tree, path }) => `${tree} ${path}\n`).join("");
  const listFile = join(site.gitDir, "submodules");
  if (textIn(listFile) !== list) {
    rmSync(join(site.scriptHome, "index"), { force: true });
  }

  writeAll(site.gitDir, { ...common, submodules: list, "info/exclude": settings.excludes });
  writeAll(join(site.gitDir, "clone"), { ...common, "info/exclude": agentExcludes(settings, []) });
}

/** Keeps the agent's `git status` and `git add -A` in step with what a snapshot leaves out. */
export function agentExcludes(settings: GitSettings, hiddenPaths: string[]): string {
  return `${[settings.excludes, ...hiddenPatterns(hiddenPaths)].join("\n")}\n`;
}

const DEFAULTS: [string, string][] = [
  ["core.bare", "false"],
  ["core.logAllRefUpdates", "true"],
  ["core.quotePath", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  ["user.name", "deputant"],
  ["user.email", "deputant@localhost"],
];

function formatOf(commit: string): [string, string][] {
  if (commit.length !== 64) return [];
  return [
    ["core.repositoryFormatVersion", "1"],
    ["extensions.objectFormat", "sha256"],
  ];
}

function configText(entries: [string, string][]): string {
  const quote = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const blocks = entries.map(([key, value]) => {
    const [section, ...rest] = key.split(".");
    const name = rest.pop();
    return `[${section}${rest.length > 0 ? ` ${quote(rest.join("."))}` : ""}]\n\t${name} = ${quote(value)}\n`;
  });
  return blocks.join("");
}

function writeAll(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    if (textIn(path) === text) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
