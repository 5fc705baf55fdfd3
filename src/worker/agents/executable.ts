import { existsSync, realpathSync } from "node:fs";
import { dirname, join, sep } from "node:path";

/** For a CLI that finds the proxy by itself. With this on, Node 22 prints a warning in every test that the CLI runs. */
export const QUIET_NODE = { NODE_USE_ENV_PROXY: "0" };

/** What a sandbox must show for a program to start: the program, and the package that it came in. */
export function installOf(executable: string): string[] {
  const real = realpathSync(executable);
  const marker = `${sep}node_modules${sep}`;
  const at = real.indexOf(marker);
  // Codex's own installer puts the programs that run its tools in a folder with this manifest.
  const own = [dirname(real), dirname(dirname(real))].find((folder) => existsSync(join(folder, "codex-package.json")));
  const install = at < 0 ? (own ?? real) : real.slice(0, at + marker.length - 1);
  // A link inside the install is visible already.
  return `${dirname(executable)}${sep}`.startsWith(`${install}${sep}`)
    ? [install]
    : [...new Set([executable, install])];
}
