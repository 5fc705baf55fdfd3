import { existsSync, lstatSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isWithin, namesIn, pathFolders, realPath } from "../../../files.ts";

/**
 * The folders beside a `bin` that its programs need. Their parent is not opened whole, since one such as `~/.cargo`
 * also holds a login.
 */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "pyvenv.cfg", "ssl", "conda-meta", "boot", "conf/logging"];
/** Where the links and scripts in a `bin` folder lead. */
const INSTALLED_TOOLS = [
  ".local/pipx",
  ".local/share/pipx",
  ".local/share/uv/tools",
  ".local/share/pnpm",
  ".local/share/fnm",
  ".local/share/pypoetry/venv",
  "Library/Application Support/pypoetry/venv",
  "Library/Application Support/pipx",
  "Library/Application Support/fnm",
  "Library/pnpm",
  "Library/Java/JavaVirtualMachines",
  ".jdks",
  ".bun/install/global",
  ".config/yarn/global",
];

/**
 * The paths that the programs on PATH need in order to run, wherever they are installed.
 * A link on PATH opens nothing in the `closed` folders.
 */
export function toolchainPaths(env: NodeJS.ProcessEnv, realHome: string, closed: string[]): string[] {
  const folders = [...pathFolders(env), dirname(process.execPath)];
  const linked = folders
    .filter((folder) => folder !== realHome && isWithin(folder, realHome))
    .flatMap(linkedPrograms)
    .filter((program) => !closed.some((folder) => isWithin(program, realPath(folder) ?? folder)));
  const bins = new Set([...folders, ...linked.map(dirname).filter((folder) => basename(folder) === "bin")]);
  return [
    ...linked,
    ...[...bins].flatMap((folder) => neededBy(folder, realHome)),
    ...INSTALLED_TOOLS.map((path) => join(realHome, path)),
  ];
}

function neededBy(folder: string, realHome: string): string[] {
  const prefix = dirname(folder);
  if (folder.endsWith("/node_modules/.bin")) return [prefix];
  if (basename(folder) !== "bin" || prefix === realHome) return [folder];
  if (existsSync(join(prefix, "lib/jvm.cfg"))) return [prefix];
  // The `share` in `~/.local` is every application's data.
  const beside = basename(prefix) === ".local" ? BESIDE_BIN : [...BESIDE_BIN, "share"];
  return [folder, ...beside.map((name) => join(prefix, name))];
}

/** Where the links in a folder lead. */
function linkedPrograms(folder: string): string[] {
  return namesIn(folder)
    .map((name) => join(folder, name))
    .filter((path) => lstatSync(path).isSymbolicLink())
    .flatMap((path) => realPath(path) ?? [])
    .filter((path) => statSync(path).isFile());
}
