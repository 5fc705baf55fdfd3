import picomatch from "picomatch";

/** The paths that these globs do not allow. A glob that names a folder covers all below it, and `!` excludes. */
export function outside(globs: string[] | undefined, paths: string[]): string[] {
  if (!globs) return [];
  const excluded = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const included = globs.filter((glob) => !glob.startsWith("!"));
  const isAllowed = matcher(included.length === 0 && excluded.length > 0 ? ["**"] : included);
  const isExcluded = matcher(excluded);
  return paths.filter((path) => !isAllowed(path) || isExcluded(path));
}

function matcher(globs: string[]): (path: string) => boolean {
  const clean = globs.map((glob) => glob.replace(/^\.?\/|\/$/g, "").replace(/^\.?$/, "**"));
  // Only a name without `*` may stand for a folder, or `src/*` would allow all of `src/**`.
  const folders = clean.filter((glob) => !glob.includes("*"));
  const matches = picomatch([...clean, ...folders.map((folder) => `${folder}/**`)], { dot: true });
  return (path) => matches(path) || folders.some((folder) => path === folder || path.startsWith(`${folder}/`));
}
