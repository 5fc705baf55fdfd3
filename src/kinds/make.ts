// A Makefile's test target can be the only way to test, a second way, or just a short name for the first.
import { type Commands, type Folder, isInside, NO_COMMANDS } from "./folder.ts";
import { ALL_LANGUAGES, type Language } from "./languages.ts";

export const MAKEFILE = /(GNUm|M|m)akefile(\.am)?/;

const RULE = /^([^\s#:=][^#:=\n]*)::?(?![:=])([^\n]*)((?:\n(?:\t[^\n]*|#[^\n]*|(?=\n)))*)/gm;
const VARIABLE = /^(\w+)\s*[:?+]?=\s*(.*)$/gm;
const RUNS_A_SCRIPT = /^[\s@-]*((sh|bash|python3?|node|perl|ruby) +\S+\.\w+|\.?\/?(tests?|scripts?)\/|\.\/)/;

/** `tested` are the languages whose tests other commands already run here. */
export async function makeCommands({ has, paths, read }: Folder, tested: Language[]): Promise<Commands> {
  const name = ["GNUmakefile", "makefile", "Makefile"].find(has);
  if (!name) {
    const hasChecks = tested.length === 0 && /^\s*(TESTS|check_PROGRAMS|SUBDIRS)\b/m.test(await read("Makefile.am"));
    return hasChecks ? { tests: ["autoreconf --install && ./configure && make check"] } : NO_COMMANDS;
  }
  const makefile = joinedLines(await read(name));
  const rules = rulesOf(makefile);
  // Beside another way to test, `check` is usually the linters.
  const target = (tested.length > 0 ? ["test"] : ["test", "check"]).find((word) => rules.has(word));
  if (!target) return NO_COMMANDS;

  if (tested.length > 0) {
    const lines = recipeOf(target, rules, makefile);
    const started = ALL_LANGUAGES.filter(({ runner }) => lines.some((line) => runner.test(line)));
    const addsScript = lines.some(
      (line) => RUNS_A_SCRIPT.test(line) && !started.some(({ runner }) => runner.test(line)),
    );
    if (started.length > 0 && started.every((language) => tested.includes(language)) && !addsScript) {
      return { tests: [], leftOut: [`\`make ${target}\`, since it starts the same test runner`] };
    }
    if (lines.some((line) => /\b(docker|podman)\b/.test(line))) {
      return { tests: [], leftOut: [`\`make ${target}\`, since it needs containers`] };
    }
  }
  // Unless the target is phony, a file or folder of its name makes it "up to date", and nothing runs.
  const isPhony = rules.get(".PHONY")?.needs.includes(target);
  const isHidden = !isPhony && paths.some((path) => isInside(path, target));
  return { tests: [isHidden ? `echo '.PHONY: ${target}' | make -f ${name} -f - ${target}` : `make ${target}`] };
}

/** The lines that `make test` and `make check` run. */
export function testRecipeOf(text: string): string {
  const makefile = joinedLines(text);
  return ["test", "check"].flatMap((target) => recipeOf(target, rulesOf(makefile), makefile)).join("\n");
}

function joinedLines(makefile: string): string {
  return makefile.replaceAll("\r", "").replaceAll("\\\n", " ");
}

type Rules = Map<string, { needs: string[]; lines: string[] }>;

function rulesOf(makefile: string): Rules {
  const rules: Rules = new Map();
  for (const [, targets = "", rest = "", body = ""] of makefile.matchAll(RULE)) {
    const [needs = "", ...inline] = rest.replace(/#.*/, "").split(";");
    for (const target of targets.trim().split(/\s+/)) {
      const rule = rules.get(target) ?? { needs: [], lines: [] };
      rule.needs.push(...needs.trim().split(/\s+/));
      rule.lines.push(...inline, ...body.split("\n").filter((line) => line.startsWith("\t")));
      rules.set(target, rule);
    }
  }
  return rules;
}

/** The command lines of a target and of the targets that it needs or calls, with simple variables filled in. */
function recipeOf(target: string, rules: Rules, makefile: string): string[] {
  const variables = new Map([...makefile.matchAll(VARIABLE)].map(([, name, value]) => [name, value]));
  const fill = (line: string) => line.replace(/\$[({](\w+)[)}]/g, (whole, name) => variables.get(name) ?? whole);
  const reached = new Set([target]);
  const lines: string[] = [];
  for (const name of reached) {
    const rule = rules.get(name) ?? { needs: [], lines: [] };
    const calls = rule.lines.flatMap((line) => (/\bmake\b/i.test(line) ? line.split(/\s+/) : []));
    for (const next of [...rule.needs, ...calls]) reached.add(next);
    lines.push(...rule.lines.map((line) => fill(fill(line))));
  }
  return lines;
}
