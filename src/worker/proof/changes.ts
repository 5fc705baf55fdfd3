// Sorts a change's files into tests and code, and makes the commits on which the experiments run.
import { basename, dirname, join } from "node:path/posix";
import { holdsTest, isVendored, languageOf, sidelineOf, testRoleOf } from "../../kinds/languages.ts";
import { MANIFEST } from "../../kinds/table.ts";
import { scriptsStartedBy, sharedSettingsOf } from "../../kinds/test-settings.ts";
import { commitTree } from "../../store/git/commits.ts";
import { readDiff } from "../../store/git/diff.ts";
import { readFiles, replaceFiles } from "../../store/git/objects.ts";
import type { Store } from "../../store/git/store.ts";
import { listProject } from "../check/project.ts";
import { graftInlineTests, splitInlineTests } from "./inline-tests.ts";
import { wordsOf } from "./syntax.ts";

/** One side of a changed file. A Rust file or a `package.json` can have both a test side and a code side. */
export interface Edit {
  path: string;
  status: "added" | "modified" | "deleted";
  /** `source` is the product's own code. `other` may matter to a test too, as data or a script does. */
  role: "test" | "fixture" | "setting" | "source" | "manifest" | "other";
  /** This side's text. Empty for a file that is missing or binary, or is only data. */
  before: string;
  after: string;
  /** The numbers of the file's added lines. */
  lines: number[];
  /** Takes this side back to the base, and leaves the other as it is. */
  undo?: string | { from: string };
}

export interface Subject {
  base: string;
  commit: string;
  /** The plan's file, whose ticks are no part of the change. */
  plan?: string;
}

const PROSE =
  /\.(mdx?|rst|adoc)$|(^|\/)(CHANGE|HISTORY|NEWS|README|LICEN[CS]E|AUTHORS)[A-Z]*(\.txt)?$|^\.(github|git\w+$)/;
/** In a programming language, but not what tests run. */
const NOT_PRODUCT = /\.d\.[cm]?ts$|\.config\.\w+$/;

export function isTestSide({ role }: Edit): boolean {
  return role === "test" || role === "fixture" || role === "setting";
}

/** Leaves out prose, and files in which only comments or layout changed. `commands` are the test commands. */
export async function readEdits(store: Store, { base, commit, plan }: Subject, commands: string[]): Promise<Edit[]> {
  const files = [];
  for await (const [file, patch] of (await readDiff(store, base, commit, 0)).patches) {
    const isProse = PROSE.test(file.path) && (!testRoleOf(file.path) || /^(\.\w+\/)?specs?\//.test(file.path));
    if (file.path !== plan && !isProse) files.push({ ...file, lines: addedLines(patch) });
  }
  const scripts = files.length > 0 ? await testScripts(store, base, commands) : [];
  const isRead = (path: string) => languageOf(path) || sharedSettingsOf(path) || scripts.includes(path);
  const texts = files.flatMap(({ path, binary }) =>
    !binary && (isRead(path) || testRoleOf(path) === "setting") ? path : [],
  );
  const [old, now] = await Promise.all([readFiles(store, base, texts), readFiles(store, commit, texts)]);

  const sides: Edit[] = [];
  for (const { path, status, lines } of files) {
    const [before = "", after = ""] = [old, now].map((side) => decode(side.get(path)?.content));
    const isRunner = scripts.includes(path) && !holdsTests(path, before);
    const role = isRunner ? "setting" : (testRoleOf(path) ?? (scripts.includes(path) ? "test" : codeRoleOf(path)));
    sides.push(...(await sidesOf({ path, status, role, before, after, lines, undo: { from: base } })));
  }
  // Parsing takes time, and matters only to the experiments that a changed test sets off.
  if (!sides.some(isTestSide)) return sides;
  const edits: Edit[] = [];
  for (const side of sides) if (!(await isCosmetic(side))) edits.push(side);
  return edits;
}

/** `readEdits` leaves out prose, so this is about the rest of the docs, such as their pictures. */
export function isInDocs({ path, role }: Edit): boolean {
  return role === "other" && /^docs?\//.test(path) && !languageOf(path);
}

/** Whether it brings anything new. A comment does not, nor does removing tests or moving them within their file. */
export function addsLines({ status, before, after, lines }: Edit): boolean {
  if (before === after) return status !== "deleted" && lines.length > 0;
  const old = new Set(["", ...before.split("\n").map((line) => line.trim())]);
  return after.split("\n").some((line) => !old.has(line.trim()) && !/^\s*(\/\/|# )/.test(line));
}

export function holdsTests(path: string, text: string): boolean {
  const language = languageOf(path);
  // In a compiled language, a helper that asserts is no test.
  return language !== undefined && holdsTest({ ...language, inline: isNamedByFunction(path) }, text);
}

/** Their runners name a test by its function, and say nothing of its file. */
export function isNamedByFunction(path: string): boolean {
  return /\.(go|rs|java|kt)$/.test(path);
}

/** The commit with these files replaced. */
export async function variantOf(store: Store, commit: string, edits: Pick<Edit, "path" | "undo">[]): Promise<string> {
  const files = Object.fromEntries(edits.flatMap(({ path, undo }) => (undo === undefined ? [] : [[path, undo]])));
  if (Object.keys(files).length === 0) return commit;
  const tree = await replaceFiles(store, `${commit}^{tree}`, files);
  return commitTree(store, { tree, parent: commit, message: "Experiment" });
}

function codeRoleOf(path: string): Edit["role"] {
  if (MANIFEST.test(path)) return "manifest";
  const isCode = languageOf(path) || /\.(h|hpp|ex|pm|vue|svelte)$/.test(path);
  return isCode && !sidelineOf(path) && !isVendored(path) && !NOT_PRODUCT.test(path) ? "source" : "other";
}

async function sidesOf(edit: Edit): Promise<Edit[]> {
  const { path, status, before, after } = edit;
  if (isTestSide(edit)) return [edit];
  const shared = sharedSettingsOf(path);
  if (shared && status !== "added") {
    const undo = status === "deleted" ? edit.undo : shared.restore?.(before, after);
    const part: Edit = { ...edit, role: "setting", before: shared.partOf(before), after: shared.partOf(after), undo };
    return part.before === part.after ? [edit] : [edit, part];
  }
  if (!path.endsWith(".rs")) return [edit];

  const [old, now] = [await splitInlineTests(before), await splitInlineTests(after)];
  const tests: Edit = { ...edit, role: "test", before: old.tests, after: now.tests };
  if (status === "modified") {
    return [
      {
        ...edit,
        before: old.code,
        after: now.code,
        undo: await graftInlineTests({ codeFrom: before, testsFrom: after }),
      },
      { ...tests, undo: await graftInlineTests({ codeFrom: after, testsFrom: before }) },
    ].filter((side) => side.before !== side.after);
  }
  // The tests of a new file cannot be put on the old code, nor those of a deleted one on the new.
  return old.tests || now.tests ? [edit, { ...tests, undo: status === "added" ? now.code : undefined }] : [edit];
}

async function isCosmetic({ path, status, role, before, after }: Edit): Promise<boolean> {
  if (status !== "modified" || role === "fixture" || before === after) return false;
  const words = await wordsOf(path, before);
  return words !== undefined && words === (await wordsOf(path, after));
}

/** The files that the base's test commands start, directly or through a manifest. */
async function testScripts(store: Store, base: string, commands: string[]): Promise<string[]> {
  const manifests = [...(await listProject(store, base)).keys()].filter((path) =>
    /^(package\.json|Makefile)$/.test(basename(path)),
  );
  const started = [...(await readFiles(store, base, manifests))].flatMap(([path, { content }]) =>
    scriptsStartedBy(sharedSettingsOf(path)?.partOf(decode(content)) ?? "").map((name) => join(dirname(path), name)),
  );
  // A script that builds or generates is part of the code.
  return [...scriptsStartedBy(commands.join("\n")), ...started.filter((path) => /test|check|spec|\bci\b/i.test(path))];
}

/** Drops a byte-order mark, as npm does. With one, a `package.json` would seem to have no scripts. */
function decode(content?: Uint8Array): string {
  return new TextDecoder().decode(content);
}

function addedLines(patch: string): number[] {
  return [...patch.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].flatMap(([, start, count = "1"]) =>
    Array.from({ length: Number(count) }, (_, index) => Number(start) + index),
  );
}
