import { realpathSync } from "node:fs";
import { dirname, sep } from "node:path";

/** What a sandbox must show for a program to start: the program, and the `node_modules` that it came in. */
export function installOf(executable: string): string[] {
  const real = realpathSync(executable);
  const marker = `${sep}node_modules${sep}`;
  const at = real.indexOf(marker);
  const install = at < 0 ? real : real.slice(0, at + marker.length - 1);
  // A link inside the install is visible already.
  return `${dirname(executable)}${sep}`.startsWith(`${install}${sep}`)
    ? [install]
    : [...new Set([executable, install])];
}
