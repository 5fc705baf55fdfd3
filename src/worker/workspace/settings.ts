import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fieldsOf, tryGit } from "../../store/git/git.ts";
import type { Repository } from "../../store/git/repository.ts";

/** The user's git settings that decide which files belong in a commit, and in what form. */
export interface GitSettings {
  config: [key: string, value: string][];
  excludes: string;
  attributes: string;
}

const WANTED = String.raw`^(filter\..*|core\.(excludesfile|ignorecase|precomposeunicode))$`;

/** These replace the user's LFS settings, which may skip content. A file whose content is not given stays a pointer. */
const LFS: GitSettings["config"] = [
  ["filter.lfs.process", "git-lfs filter-process"],
  ["filter.lfs.required", "true"],
  ["lfs.repositoryFormatVersion", "0"],
  ["lfs.url", "file:///dev/null"],
  ["lfs.skipDownloadErrors", "true"],
];

/** The names of the filters that have a command for these steps. */
export function filtersIn({ config }: GitSettings, steps = ["clean", "smudge", "process"]): string[] {
  const names = config.flatMap(([key]) => {
    const [, name, step = ""] = /^filter\.(.+)\.(\w+)$/.exec(key) ?? [];
    return name && steps.includes(step) ? [name] : [];
  });
  return [...new Set(names)];
}

export async function readGitSettings({ root, commonDir }: Repository): Promise<GitSettings> {
  const { stdout } = await tryGit(root, ["config", "-z", "--get-regexp", WANTED]);
  const config = new Map(
    fieldsOf(stdout).map((field) => {
      const [key = "", ...lines] = field.split("\n");
      return [key, lines.length > 0 ? lines.join("\n") : "true"];
    }),
  );
  const globalExcludes =
    config.get("core.excludesfile")?.replace(/^~(?=\/)/, homedir()) ??
    join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");

  // Agents can read all this, and must not learn where the checkout is. Filters run in the workspace's top folder.
  const relocate = (text: string) => text.replaceAll(commonDir, ".git").replaceAll(root, ".");
  const read = async (path: string) => relocate(await readFile(path, "utf8").catch(() => ""));
  return {
    config: [...config]
      .filter(([key]) => !/^(core\.excludesfile|filter\.lfs\.)/.test(key))
      .map(([key, value]): [string, string] => [key, relocate(value)])
      .concat(config.has("filter.lfs.clean") || config.has("filter.lfs.process") ? LFS : []),
    excludes: `${await read(resolve(root, globalExcludes))}\n${await read(join(commonDir, "info", "exclude"))}`,
    attributes: await read(join(commonDir, "info", "attributes")),
  };
}

// Patterns, in .gitignore's syntax, for the untracked paths that are no part of anyone's work.

const CACHES = [
  "node_modules",
  ".venv",
  "__pycache__/",
  "*.pyc",
  "*.egg-info/",
  ".pytest_cache/",
  ".mypy_cache/",
  ".ruff_cache/",
  ".tox/",
  ".coverage",
  ".DS_Store",
];

/** What stays out of a snapshot, whatever the project ignores: the usual caches, and these paths. */
export function hiddenPatterns(paths: string[]): string[] {
  return [...CACHES, ...exactPatterns(paths)];
}

/** Keeps the agent's `git status` and `git add -A` in step with what a snapshot leaves out. */
export function agentExcludes(settings: GitSettings, hiddenPaths: string[]): string {
  return `${[settings.excludes, ...hiddenPatterns(hiddenPaths)].join("\n")}\n`;
}

export function exactPatterns(paths: string[]): string[] {
  return paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`);
}
