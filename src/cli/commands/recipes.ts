// The commands for the recipes other than a plan.
import type { Command } from "commander";
import { implement } from "../../index.ts";
import { type Flags, optionsOf, withAgentFlags, withBaseFlags } from "../flags.ts";
import { follow } from "../follow.ts";
import { printResult } from "../result.ts";

export function addRecipeCommands(program: Command): void {
  withBaseFlags(withAgentFlags(program.command("implement")))
    .description("have one brief built, tested and checked against the brief")
    .argument("<brief>", "a brief's file, or - for stdin")
    .action(async (path: string, _, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      const run = await implement({ path }, optionsOf(flags));
      await printResult(run, await follow(run, flags), flags);
    });
}
