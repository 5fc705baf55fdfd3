// Edits that can make a test suite pass by testing less. They are facts for a reviewer to judge, not faults.
import type { ChangedFile } from "../read-diff.ts";

export interface Lines {
  added: string[];
  removed: string[];
}

interface Language {
  files: RegExp;
  /** A line that starts a test. */
  test: RegExp;
  /** A line that turns a test off, or all the others. */
  skip: RegExp;
  /** Its tests may be in any source file. */
  inline?: boolean;
}

const LANGUAGES: Language[] = [
  {
    files: /\.[cm]?[jt]sx?$/,
    test: /^(await )?(t\.|Deno\.)?[xf]?(it|test)(\.\w+)*\s*[(`]/,
    skip: /\b(it|test|describe|suite|context|this|t|ctx)(\.\w+){0,2}\.(skip|skipIf|runIf|only|todo|fails|failing|fixme)\b|^[xf](it|test|describe)\b|[{,]\s?(skip|only|todo): ?(true|["'`])/,
  },
  {
    files: /\.py$/,
    test: /^(async )?def test/,
    skip: /\b(mark\.(skip|skipif|xfail)|pytest\.(skip|xfail|importorskip)|skipTest|SkipTest)\b|^@(unittest\.)?(skip|expectedFailure)|^__test__ ?= ?False/,
  },
  { files: /\.go$/, test: /^func (Test|Fuzz|Example)/, skip: /\.Skip(f|Now)?\(|^\/\/ ?(go:build|\+build) / },
  { files: /\.rs$/, test: /^#\[(\w+::)?(rs)?test\b/, skip: /^#\[(cfg_attr\(.*\b)?ignore\b/, inline: true },
];

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|e2e)\/|[._-](test|spec)\.\w+$|(^|\/)(test[_-][^/]*|tests?)\.(py|[cm]?[jt]s|rs|sh)$/;
const TEST_CONFIG =
  /(^|\/)((jest|vitest|playwright|cypress|karma|ava)\.(conf|config|workspace|setup)\.\w+|\.mocharc\.\w+|\.nycrc[.\w]*|\.?pytest\.(ini|toml)|tox\.ini|conftest\.py|noxfile\.py|\.coveragerc|nextest\.toml|(run[_-]?)?tests?\.sh|\.npmrc)$/;
/** Files that set up tests among other things. */
const SHARED_CONFIG =
  /(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml|(GNU)?[Mm]akefile|[Jj]ustfile|vite\.config\.\w+|deno\.jsonc?)$|^\.github\/workflows\//;
const TEST_SETTING = /test|addopts|norecursedirs|python_(files|classes|functions)|harness|exclude|members/i;

export function testEdits({ path, status }: ChangedFile, lines: Lines): string[] {
  const name = JSON.stringify(path);
  const changed = [...lines.removed, ...lines.added];
  if (TEST_CONFIG.test(path) || (SHARED_CONFIG.test(path) && changed.some((line) => TEST_SETTING.test(line)))) {
    return [`The test configuration in ${name} was ${status === "modified" ? "edited" : status}.`];
  }
  const isTestFile = TEST_FILE.test(path);
  if (isTestFile && status === "deleted") return [`The test file ${name} was deleted.`];

  const language = LANGUAGES.find(({ files }) => files.test(path));
  if (!language || !(isTestFile || language.inline)) return [];
  const gone = surplus(lines.removed, lines.added, language.test);
  const skips = surplus(lines.added, lines.removed, language.skip);
  return [
    ...(gone.length > 0 ? [`Tests were removed or renamed in ${name}: ${quote(gone)}.`] : []),
    ...(skips.length > 0 ? [`Markers that skip or single out tests were added to ${name}: ${quote(skips)}.`] : []),
  ];
}

/** The matching lines that `others` lacks, so that a line which only moved or was indented does not count. */
function surplus(lines: string[], others: string[], pattern: RegExp): string[] {
  const matching = (some: string[]) =>
    some.map((line) => line.trim().slice(0, 500)).filter((line) => pattern.test(line));
  const counts = new Map<string, number>();
  for (const line of matching(others)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return matching(lines).filter((line) => {
    const left = counts.get(line) ?? 0;
    counts.set(line, left - 1);
    return left <= 0;
  });
}

function quote(lines: string[]): string {
  const shown = lines.slice(0, 3).map((line) => JSON.stringify(line.slice(0, 100)));
  return shown.join(", ") + (lines.length > shown.length ? ` and ${lines.length - shown.length} more` : "");
}
