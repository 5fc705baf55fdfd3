import { execaSync } from "execa";
import { expect, test } from "vitest";
import { shellWord } from "../src/text.ts";
import { CLI } from "./support/project.ts";

test("an error message cannot clear the terminal", () => {
  const { stderr } = execaSync(process.execPath, [CLI, "check", "no\u001b[2J-plan.md"], { reject: false });

  expect(stderr).toContain("no-plan.md");
});

test("a word in a command that the person is told to type reaches the program as it is", () => {
  const words = ["main", "my branch", "it's", "$HOME;true", "`true`*"];
  const { stdout } = execaSync("sh", ["-c", `printf '%s\\n' ${words.map(shellWord).join(" ")}`]);

  expect(stdout.split("\n")).toEqual(words);
});
