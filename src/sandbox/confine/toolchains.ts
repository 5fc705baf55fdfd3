import { basename, dirname, join } from "node:path";
import { pathFolders } from "../../programs.ts";

/** What a `bin` folder needs beside it. The folder above is not opened whole: `~/.cargo` holds a login too. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "pyvenv.cfg", "ssl", "conda-meta"];
/** Where the links and scripts in a `bin` folder lead. */
const INSTALLED_TOOLS = [
  ".local/pipx",
  ".local/share/pipx",
  ".local/share/uv/tools",
  ".local/share/pnpm",
  ".local/share/fnm",
  ".bun/install/global",
  ".config/yarn/global",
];

/** The paths that the programs on PATH need in order to run, wherever they are installed. */
export function toolchainPaths(env: NodeJS.ProcessEnv, realHome: string): string[] {
  const programs = [...pathFolders(env), dirname(process.execPath)].flatMap((folder) => {
    const prefix = dirname(folder);
    if (folder.endsWith("/node_modules/.bin")) return [prefix];
    if (basename(folder) !== "bin" || prefix === realHome) return [folder];
    // The `share` in `~/.local` is every application's data.
    const beside = basename(prefix) === ".local" ? BESIDE_BIN : [...BESIDE_BIN, "share"];
    return [folder, ...beside.map((name) => join(prefix, name))];
  });
  return [...programs, ...INSTALLED_TOOLS.map((path) => join(realHome, path))];
}
