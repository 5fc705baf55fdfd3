// Files that say how the tests run among other things, such as `package.json`. Only that part belongs to the tests.
import { basename } from "node:path/posix";
import { z } from "zod";
import { parseAs } from "../json.ts";
import { MAKEFILE, testRecipeOf } from "./make.ts";

export interface SharedSettings {
  /** The part about tests. */
  partOf(text: string): string;
  /** The new file with that part of the old one. Absent where the part also builds the code, and so has to stay new. */
  restore?(old: string, now: string): string;
}

const RUNNER_KEYS = ["jest", "vitest", "mocha", "ava", "tap", "c8", "nyc"];
const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.unknown()).catch({}) });
type Manifest = z.infer<typeof manifestSchema>;

const scripts: SharedSettings = {
  partOf(text) {
    const manifest = manifestOf(text);
    const commands = testScriptsOf(manifest).map((name) => manifest.scripts[name]);
    return [...commands, ...RUNNER_KEYS.flatMap((key) => JSON.stringify(manifest[key]) ?? [])].join("\n");
  },
  restore(oldText, newText) {
    const [old, now] = [manifestOf(oldText), manifestOf(newText)];
    for (const name of [...testScriptsOf(old), ...testScriptsOf(now)]) now.scripts[name] = old.scripts[name];
    for (const key of RUNNER_KEYS) now[key] = old[key];
    return JSON.stringify(now, null, 2);
  },
};

const isPytest = (section: string): boolean => /^\[tool[.:]pytest/.test(section);
const sectionsOf = (text: string): string[] => `${text}\n`.split(/^(?=\[)/m);
const pytest: SharedSettings = {
  partOf: (text) => sectionsOf(text).filter(isPytest).join("").trim(),
  restore: (old, now) => [...sectionsOf(now).filter((section) => !isPytest(section)), pytest.partOf(old)].join(""),
};

const linesOnTests: SharedSettings = { partOf: (text) => text.match(/^.*(test|spec).*$/gim)?.join("\n") ?? "" };

const SHARED: [RegExp, SharedSettings][] = [
  [/(package|composer)\.json/, scripts],
  [/pyproject\.toml|setup\.cfg/, pytest],
  [MAKEFILE, { partOf: testRecipeOf }],
  [
    /Rakefile|[Jj]ustfile|deno\.jsonc?|vite\.config\.\w+|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|CMakeLists\.txt/,
    linesOnTests,
  ],
];

export function sharedSettingsOf(path: string): SharedSettings | undefined {
  return SHARED.find(([names]) => new RegExp(`^(${names.source})$`).test(basename(path)))?.[1];
}

/** The scripts that these shell lines start, as in `sh check.sh` or `./scripts/ci`. */
export function scriptsStartedBy(lines: string): string[] {
  const started =
    /(?:\b(?:sh|bash|node|tsx|python3?|ruby|perl|php) +(?:\.\/)?|(?:^|[;&|(])[\s@]*(?:\.\/)?)([\w./-]+)/gm;
  return [...lines.matchAll(started)].map(([, path = ""]) => path);
}

/** A manifest that is absent or broken has no scripts. */
function manifestOf(text: string): Manifest {
  return parseAs(manifestSchema, text) ?? { scripts: {} };
}

/** The `test` script, or else every script named for tests, with all that they run. */
function testScriptsOf({ scripts }: Manifest): string[] {
  const all = Object.keys(scripts);
  const names = new Set(all.filter((name) => (scripts.test ? name === "test" : name.includes("test"))));
  for (const name of names) {
    const words = [`pre${name}`, `post${name}`, ...String(scripts[name]).split(/[\s;&|"']+/)];
    for (const word of words) if (all.includes(word)) names.add(word);
  }
  return [...names];
}
