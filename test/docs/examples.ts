import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect } from "vitest";
import { CLI, scriptedAgent } from "../support/project.ts";
import { gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const MARKED = /^<!-- (file|run|output)(?:: (.+?))? -->\n+(`{3,})(\w*)\n([\s\S]*?)^\3$/gm;

/**
 * Plays a page's examples in order, in a scratch repository that holds `files`, with `script` as the user's agent.
 * A comment on the line above a fenced block marks it:
 *
 * - `<!-- file: PATH -->` writes it there.
 * - `<!-- run -->` runs it, as `sh` with `deputant` on the path or as a `js` module that can import "deputant".
 *   It must exit 0, or as in `<!-- run: exit 3 -->`.
 * - `<!-- output -->` must match lines that the last one printed on stdout, in order. `…` stands for any text.
 *
 * `heading` keeps to the section of the page that starts with it.
 */
export async function runExamples(page, { files = {}, script = undefined, data = {}, env = {}, heading = "" } = {}) {
  const cwd = scratchRepository({ "README.md": "A project.\n", ...files });
  const agent = scriptedAgent(script, data);
  const home = install(cwd, agent.spec);
  const path = { PATH: `${home}/bin:${process.env.PATH}`, XDG_CONFIG_HOME: home };
  const whole = readFileSync(join(ROOT, page), "utf8");
  const text = heading ? sectionOf(whole, heading) : whole;

  const outputs = [];
  for (const [, mark, argument = "", , language, body] of text.matchAll(MARKED)) {
    if (mark === "file") writeFiles(cwd, { [argument]: body });
    if (mark === "output") expect(outputs.at(-1), page).toMatch(patternOf(body));
    if (mark !== "run") continue;
    const [program, ...args] = language === "js" ? [process.execPath, "--input-type=module", "-e"] : ["sh", "-ec"];
    const ran = await execa(program, [...args, body], {
      cwd,
      env: { ...path, ...env },
      stdin: "ignore",
      reject: false,
    });
    expect(ran.exitCode, `${page}:\n${body}\n${ran.stdout}\n${ran.stderr}`).toBe(Number(argument.replace("exit ", "")));
    outputs.push(ran.stdout);
  }
  expect(outputs, `${page} has no example to run`).not.toEqual([]);
  return { cwd, agent, outputs, git: (...args) => gitIn(cwd, ...args) };
}

/** A heading inside a fenced block does not end the section. */
function sectionOf(page, heading) {
  const sections = page.match(/^## .*\n(?:```[\s\S]*?^```\n|(?!## ).*\n)*/gm);
  return sections.find((section) => section.startsWith(`## ${heading}`)) ?? "";
}

/** The command, the package and the user's settings, all outside the repository. */
function install(cwd, agent) {
  const home = scratch();
  mkdirSync(join(home, "bin"));
  writeFileSync(join(home, "bin/deputant"), `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`, { mode: 0o755 });
  writeFiles(home, { "deputant/deputant.json": JSON.stringify({ agent, sandbox: { enabled: false } }) });
  mkdirSync(join(cwd, "../node_modules"));
  symlinkSync(ROOT, join(cwd, "../node_modules/deputant"));
  return home;
}

/** Matches the lines that a page shows, in order. `…` stands for any text. */
export function patternOf(shown) {
  const lines = shown.split("\n").filter(Boolean);
  const literal = (line) => line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("…", ".*");
  return new RegExp(lines.map((line) => `^${literal(line)}$`).join("[^]*"), "m");
}
