// Finds the projects in a commit, asks the table for their commands, and notes the tests that none of those would run.
import { basename, dirname, join, relative } from "node:path/posix";
import { findExecutable } from "../../files.ts";
import { type Commands, type Folder, isInside, type ProjectFolder } from "../../kinds/folder.ts";
import {
  ALL_LANGUAGES,
  holdsTest,
  isInTestFolder,
  isTestProgram,
  isVendored,
  type Language,
  sidelineOf,
  testLanguageOf,
} from "../../kinds/languages.ts";
import { MAKEFILE, makeCommands } from "../../kinds/make.ts";
import { KINDS, type Kind, type KindName } from "../../kinds/table.ts";
import type { Store } from "../../store/git/store.ts";
import { shellWord } from "../../text.ts";
import { openProject } from "./project.ts";

/** One way to set up and test one folder. Its commands run in that folder, and either may be missing. */
export interface Suite {
  /** From the repository's top, which is ".". */
  folder: string;
  kind: KindName;
  setup?: string;
  test?: string;
}

export interface Survey {
  suites: Suite[];
  /** Folders and commands whose tests are passed over, each as a phrase for the person. */
  leftOut: string[];
  /** The languages that have tests of which none would run, each with one of its test files. */
  unrun: { language: string; file: string }[];
}

/** A project of one kind in one folder. A Makefile has no language. */
interface Found extends Commands {
  folder: string;
  kind: KindName;
  language?: Language;
}

interface Search {
  open(path: string): Folder;
  isInstalled(program: string): boolean;
}

const FILES_READ_AT_ONCE = 100;

/** Every suite of the commit. All their set-up commands run, in this order, before any test command. */
export async function detectSuites(store: Store, commit: string): Promise<Suite[]> {
  return suitesOf((await findProjects(await searchOf(store, commit))).chosen);
}

/** The suites, and what they miss. */
export async function surveyTests(store: Store, commit: string): Promise<Survey> {
  const search = await searchOf(store, commit);
  const { chosen, passedOver } = await findProjects(search);
  const top = search.open(".");
  const folders = new Set(passedOver);
  const unrun: Survey["unrun"] = [];
  const runsTests = chosen.some(({ tests }) => tests.length > 0);

  const testFiles = top.paths.filter((path) => !isVendored(path)).map((path) => ({ path, of: testLanguageOf(path) }));
  for (const language of ALL_LANGUAGES) {
    const files = testFiles.flatMap(({ path, of }) => (of === language ? path : []));
    if (files.length === 0) continue;
    const covered = await foldersTestedIn(language, chosen, search);
    const missed = files.filter((path) => !covered.some((folder) => isInside(path, folder)));
    const isMinor = covered.length > 0 || (language.endToEnd && runsTests);
    const placeOf = (path: string) => sidelineOf(path) ?? (isMinor ? path.split("/")[0] : undefined);
    // Where other tests do run, a program in a test folder is more likely their helper than a test.
    const isTest = (path: string, text: string) =>
      holdsTest(language, text) || (!runsTests && isTestProgram(path, text));
    for (const place of new Set(missed.map(placeOf))) {
      const there = missed.filter((path) => placeOf(path) === place);
      const file = await findFile(top, there, isTest);
      if (file && place) folders.add(place);
      else if (file) unrun.push({ language: language.name, file });
    }
  }

  const commands = chosen.flatMap(({ folder, leftOut = [] }) =>
    leftOut.map((phrase) => (folder === "." ? phrase : `in ${folder}, ${phrase}`)),
  );
  const places = [...folders].sort().map((folder) => `the tests in ${folder}`);
  return { suites: suitesOf(chosen), leftOut: [...new Set([...commands, ...places])], unrun };
}

/** A suite's command, as it is run from the repository's top. */
export function fromTop(folder: string, command: string): string {
  return folder === "." ? command : `(cd ${shellWord(`./${folder}`)} && ${command})`;
}

/** One command line for that step of all the suites. Undefined if none has the step. */
export function joinCommands(suites: Suite[], step: "setup" | "test"): string | undefined {
  const commands = suites.flatMap((suite) => (suite[step] ? fromTop(suite.folder, suite[step]) : []));
  return [...new Set(commands)].join(" && ") || undefined;
}

async function searchOf(store: Store, commit: string): Promise<Search> {
  const isInstalled = (program: string) => findExecutable(program, process.env) !== undefined;
  return { open: await openProject(store, commit), isInstalled };
}

/** Outer folders come first. `passedOver` are the folders of projects whose tests are not the repository's own. */
async function findProjects(search: Search): Promise<{ chosen: Found[]; passedOver: string[] }> {
  const top = search.open(".");
  const projects: Found[] = [];
  for (const kind of KINDS) {
    const marked = foldersWith(top, kind.markers);
    // Where the top folder is a project anyway, tests/requirements.txt belongs to it.
    const folders = kind.needsNoMarker ? [...new Set([".", ...marked.filter((path) => !isTestFolder(path))])] : marked;
    for (const path of folders) {
      const commands = await kind.commands(projectIn(path, kind, folders, search));
      projects.push({ ...commands, folder: path, kind: kind.name, language: kind.language });
    }
  }

  const chosen: Found[] = [];
  const passedOver: string[] = [];
  const isTestedAbove = (path: string) =>
    chosen.some((found) => found.folder !== path && isInside(path, found.folder) && found.tests.length > 0);
  const consider = (found: Found) => {
    const path = `${found.folder}/`;
    const isFixture = isInTestFolder(path) && !found.isMember && isTestedAbove(found.folder);
    if (!sidelineOf(path) && !isFixture) chosen.push(found);
    else if (found.tests.length > 0) passedOver.push(sidelineOf(path) ?? found.folder);
  };
  for (const found of projects.sort((a, b) => depthOf(a.folder) - depthOf(b.folder))) consider(found);
  for (const path of foldersWith(top, MAKEFILE)) {
    const running = chosen.filter(({ tests }) => tests.length > 0);
    const above = running.filter(({ folder }) => folder !== path && isInside(path, folder));
    // An outer Makefile calls the ones below it, and CMake replaces them.
    if (above.some(runsAnyLanguage)) continue;
    const tested = [...above, ...running.filter(({ folder }) => isInside(folder, path))].flatMap(
      ({ language }) => language ?? [],
    );
    consider({ ...(await makeCommands(search.open(path), tested)), folder: path, kind: "make" });
  }
  return { chosen, passedOver };
}

function foldersWith(top: Folder, names: RegExp): string[] {
  const marker = new RegExp(`^(${names.source})$`);
  const paths = top.paths.filter((path) => marker.test(basename(path)) && !isVendored(path));
  return [...new Set(paths.map((path) => dirname(path)))].sort((a, b) => depthOf(a) - depthOf(b));
}

function projectIn(path: string, { language }: Kind, all: string[], { open, isInstalled }: Search): ProjectFolder {
  const folder = open(path);
  const others = all.filter((other) => other !== path);
  const inner = others.filter((other) => isInside(other, path)).map((other) => relative(path, other));
  const testFiles = folder.paths.filter(
    (file) =>
      testLanguageOf(join(path, file)) === language && !isVendored(file) && !inner.some((one) => isInside(file, one)),
  );
  return {
    ...folder,
    testFiles,
    hasTests: async () => (await findFile(folder, testFiles, (_, text) => holdsTest(language, text))) !== undefined,
    outer: others
      .filter((other) => isInside(path, other))
      .reverse()
      .map(open),
    inner,
    isInstalled,
  };
}

/** A project in a subfolder is set up only for the sake of tests: its own, or its members'. */
function suitesOf(chosen: Found[]): Suite[] {
  return chosen.flatMap(({ folder, kind, setup, tests: [first, ...more] }) => {
    const hasTestedMember = chosen.some(
      (other) => other.isMember && other.kind === kind && other.tests.length > 0 && isInside(other.folder, folder),
    );
    if (!first && !(setup && (folder === "." || hasTestedMember))) return [];
    return [{ folder, kind, setup, test: first }, ...more.map((test) => ({ folder, kind, test }))];
  });
}

/** The folders under which some chosen command runs tests in the language. */
async function foldersTestedIn(language: Language, chosen: Found[], { open }: Search): Promise<string[]> {
  const folders: string[] = [];
  for (const found of chosen.filter(({ tests }) => tests.length > 0)) {
    // A script can call any runner, and Java's tools also build the other languages of the JVM.
    const calls = found.kind === "node" && language.runner.test(await open(found.folder).read("package.json"));
    const isJvm = found.language?.name === "Java" && ["Scala", "Clojure"].includes(language.name);
    if (found.language === language || runsAnyLanguage(found) || calls || isJvm) folders.push(found.folder);
  }
  return folders;
}

async function findFile(
  folder: Folder,
  paths: string[],
  wanted: (path: string, text: string) => boolean,
): Promise<string | undefined> {
  for (let start = 0; start < paths.length; start += FILES_READ_AT_ONCE) {
    const batch = paths.slice(start, start + FILES_READ_AT_ONCE);
    const texts = await folder.readAll(batch);
    const found = batch.find((path, index) => wanted(path, texts[index] ?? ""));
    if (found) return found;
  }
  return undefined;
}

function runsAnyLanguage({ kind }: Found): boolean {
  return kind === "make" || kind === "cmake";
}

function isTestFolder(path: string): boolean {
  return isInTestFolder(`${basename(path)}/`);
}

function depthOf(folder: string): number {
  return folder === "." ? 0 : folder.split("/").length;
}
