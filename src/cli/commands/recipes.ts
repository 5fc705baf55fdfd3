// The commands for the recipes other than a plan.
import type { Command } from "commander";
import { implement, review, spawn } from "../../index.ts";
import { type Flags, optionsOf, withAgentFlags, withBaseFlags } from "../flags.ts";
import { follow } from "../follow.ts";
import { printResult } from "../result.ts";

export function addCommands(program: Command): void {
  withBaseFlags(withAgentFlags(program.command("implement")))
    .description("have one brief built, tested and checked against the brief")
    .argument("<brief>", "a brief's file, or - for stdin")
    .action(async (path: string, _, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      const run = await implement({ path }, optionsOf(flags));
      await printResult(run, await follow(run, flags), flags);
    });

  withBaseFlags(withAgentFlags(program.command("spawn")))
    .description("run independent prompts in parallel, then test and review them as a whole")
    .argument("<file>", 'JSON as in {"tasks": [{"description": "…", "prompt": "…"}]}, or - for stdin')
    .action(async (path: string, _, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      const run = await spawn({ path }, optionsOf(flags));
      await printResult(run, await follow(run, flags), flags);
    });

  withAgentFlags(program.command("review"))
    .description("have read-only specialists examine a change in parallel")
    .argument("[target]", "a branch, or a range A..B (default: your uncommitted work, else this branch, else all)")
    .option("--base <ref>", "review all since this commit, or a range A..B")
    .option("--lenses <names>", "the specialists (default: security,performance,architecture,tests)")
    .action(async (target: string | undefined, _, command: Command) => {
      const { lenses, ...flags } = command.optsWithGlobals<Flags & { lenses?: string }>();
      const run = await review({ target, lenses: lenses?.split(/[\s,、]+/) }, optionsOf(flags));
      await printResult(run, await follow(run, flags), flags);
    });
}
