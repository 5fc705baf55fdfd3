import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { ROOT } from "../docs/examples.ts";

const { commands } = createProgram();

/** What `deputant NAME --help` prints in a terminal of 80 columns. */
function helpOf(name) {
  const program = createProgram();
  const command = program.commands.find((each) => each.name() === name) ?? program;
  let printed = "";
  command.configureOutput({ writeOut: (text) => (printed += text), getOutHelpWidth: () => 80 }).outputHelp();
  return printed;
}

/** The first word of each entry, by heading. */
function groupsOf(help) {
  const groups = [...help.matchAll(/^(\S.*):\n((?: .*\n)+)/gm)];
  return Object.fromEntries(groups.map(([, heading, body]) => [heading, body.match(/(?<=^ {2})[^\s,]+/gm)]));
}

test("the help lists every command once, in groups, and starts with the few that most people need", () => {
  const { Options, ...groups } = groupsOf(helpOf());

  expect(Object.entries(groups)[0]).toEqual(["Start here", ["demo", "verify", "plan", "check", "run", "finish"]]);
  expect(Object.values(groups).flat().sort()).toEqual(commands.map((command) => command.name()).sort());
  expect(helpOf().split("Start here:")[1]).not.toMatch(/^ {3}|^.{81}/m);
});

test("a command's many flags are grouped, with its own first", () => {
  const groups = groupsOf(helpOf("review"));

  expect(Object.keys(groups).slice(0, 4)).toEqual(["Arguments", "Options", "Agents", "Tests"]);
  expect(groups.Options).toEqual(["--base", "--lenses", "--fix", "-h"]);
  expect(groupsOf(helpOf("run")).Tests).toEqual(["--test", "--setup", "--known-failures", "--allow-red"]);
  expect(Object.keys(groupsOf(helpOf("verify")))).toEqual(["Options", "Global Options", "Examples"]);
});

test("a command's help offers no flag that it ignores or refuses", () => {
  expect(helpOf("delegate")).not.toContain("--test");
  expect(helpOf("delegate")).toContain("--partial-undo");
  expect(helpOf("run")).not.toContain("--partial-undo");
  expect(helpOf("install")).not.toContain("--detach");
  expect(groupsOf(helpOf("run"))["Global Options"]).toEqual(["--json"]);
  expect(groupsOf(helpOf("status"))["Global Options"]).toEqual(["--json", "--run"]);
});

test("every command's help has an example, whose flags that help lists", () => {
  for (const command of commands) {
    const [help, examples] = helpOf(command.name()).split(/^Examples?:$/m);
    expect(examples).toContain(`deputant ${command.name()}`);
    for (const flag of examples.match(/--[\w-]+/g) ?? []) expect(help, command.name()).toContain(` ${flag} `);
  }
});

test("each command line in the docs names a command, and flags that its help lists", () => {
  const pages = globSync(["README*.md", "docs/*.md", "examples/README.md"], { cwd: ROOT, absolute: true });
  const text = pages.map((page) => readFileSync(page, "utf8")).join("\n");
  const shellLines = [...text.matchAll(/^```sh\n(.*?)^```/gms)].flatMap(([, block]) => block.split(/\n|&&/));
  const lines = [...shellLines, ...text.match(/(?<=`)deputant [^`\n]+/g)]
    .map((line) => line.replace(/"[^"]*"|#.*/g, "").trim())
    .filter((line) => /^deputant [a-z]/.test(line));
  expect(lines.length).toBeGreaterThan(50);

  const wrong = lines.filter((line) => {
    const [, name, ...words] = line.split(" ");
    if (!commands.some((command) => command.name() === name)) return true;
    return words.some((word) => word.startsWith("--") && !helpOf(name).includes(` ${word} `));
  });
  expect(wrong).toEqual([]);
});
