import { expect, test } from "vitest";
import { project } from "../support/project.ts";

test("every command's help has an example, whose flags that help lists", async () => {
  const { cli } = project();
  const commands = (await cli(["--help"])).stdout.split(/^Commands:$|^Examples:$/m)[1];
  const names = commands.match(/(?<=^ {2})(?!help)\w+/gm);
  expect(names).toContain("finish");

  for (const name of names) {
    const [help, examples] = (await cli([name, "--help"])).stdout.split(/^Examples?:$/m);
    expect(examples).toContain(`deputant ${name}`);
    for (const flag of examples.match(/--[\w-]+/g) ?? []) expect(help, name).toContain(` ${flag} `);
  }
});
