// @module-tag slow
import { describe, expect, test } from "vitest";
import { project } from "../../support/project.ts";
import { deputant, hasTmux, terminal } from "./terminal.ts";

describe.skipIf(!hasTmux)("in a pseudo-terminal (skipped without tmux)", () => {
  test.each([
    ["node --test", "Start, and block only on new failures?"],
    ["echo --known-failures; false", "Start anyway?"],
  ])("where `%s` fails on the base, run asks: %s", async (command, question) => {
    const { cwd, flags } = project({ files: { "a.test.js": 'require("node:test")("red", () => { throw 1; });' } });
    const tty = await terminal(cwd, deputant("run", "plan.md", "--test", command, ...flags));

    expect(await tty.shows(/\[y\/N\]/)).toContain(question);
  });
});
