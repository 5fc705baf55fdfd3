// Edits that can make a test suite pass by testing less. They are facts for a reviewer to judge, not faults.
import { testLanguageOf, testRoleOf } from "../../../kinds/languages.ts";
import type { ChangedFile } from "../read-diff.ts";

export interface Lines {
  added: string[];
  removed: string[];
}

/** Files that set up tests among other things. */
const SHARED_CONFIG =
  /(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml|(GNU)?[Mm]akefile|[Jj]ustfile|vite\.config\.\w+|deno\.jsonc?)$|^\.github\/workflows\//;
const TEST_SETTING = /test|addopts|norecursedirs|python_(files|classes|functions)|harness|exclude|members/i;

export function testEdits({ path, status }: ChangedFile, lines: Lines): string[] {
  const name = JSON.stringify(path);
  const changed = [...lines.removed, ...lines.added];
  const role = testRoleOf(path);
  if (role === "setting" || (SHARED_CONFIG.test(path) && changed.some((line) => TEST_SETTING.test(line)))) {
    return [`The test configuration in ${name} was ${status === "modified" ? "edited" : status}.`];
  }
  if (role && status === "deleted") return [`The test file ${name} was deleted.`];

  const language = testLanguageOf(path);
  if (!language) return [];
  const gone = surplus(lines.removed, lines.added, language.declaration);
  const skips = language.skip ? surplus(lines.added, lines.removed, language.skip) : [];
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
