/** The engine's own merges label each side with a commit id. */
const OWN_MARKER = /^(<{7}|>{7}) [0-9a-f]{40}/;
const FENCE = /^\s*(```|~~~)/;
const TEST_DATA = /(^|\/)(_*fixtures?_*|testdata|__snapshots__)\//;

/**
 * Whether these lines, added to this file, leave a conflict unresolved. Test data and fenced Markdown may show a
 * conflict on purpose, and a line of equals signs alone underlines a heading.
 */
export function addsConflictMarkers(path: string, added: string[]): boolean {
  if (added.some((line) => OWN_MARKER.test(line))) return true;
  if (TEST_DATA.test(path)) return false;
  const lines = /\.mdx?$/i.test(path) ? outsideFences(added) : added;
  return [/^<{7}(\s|$)/, /^>{7}(\s|$)/].every((marker) => lines.some((line) => marker.test(line)));
}

function outsideFences(lines: string[]): string[] {
  let fenced = false;
  return lines.filter((line) => {
    if (FENCE.test(line)) fenced = !fenced;
    return !fenced;
  });
}
