// Patterns, in .gitignore's syntax, for the untracked paths that are no part of anyone's work.
import type { GitSettings } from "./settings.ts";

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
