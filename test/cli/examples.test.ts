import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";

test("every command's help has an example, whose flags that help lists", () => {
  const { commands } = createProgram();
  expect(commands.map((command) => command.name())).toContain("finish");

  for (const command of commands) {
    let printed = "";
    command.configureOutput({ writeOut: (text) => (printed += text) }).outputHelp();
    const [help, examples] = printed.split(/^Examples?:$/m);
    expect(examples).toContain(`deputant ${command.name()}`);
    for (const flag of examples.match(/--[\w-]+/g) ?? []) expect(help, command.name()).toContain(` ${flag} `);
  }
});
