// The commands that carry a run on, once it has a branch.

import type { Command } from "commander";
import { openRun, type Run } from "../../index.ts";
import { readInput } from "../../tools/toolbox.ts";
import type { CliCommand } from "../command.ts";
import { type Flags, optionsOf, textOf, withAgentFlags } from "../flags.ts";
import { follow, printResult, printSummary } from "../follow.ts";
import { say } from "../output.ts";

export function addAmendCommands(program: CliCommand): void {
  withAgentFlags(program.command("amend"))
    .description("add a change to a run's branch; it passes every gate")
    .examples('"Call the flag --dry-run, and document it."', "--from-pr")
    .argument("[text...]", "what to change, or - for stdin")
    .allowUnknownOption()
    .option("--from-pr", "take the pull request's failed checks, and the open comments of people with write access")
    .action(async (words: string[], _, command: Command) => {
      const { fromPr, ...flags } = command.optsWithGlobals<Flags & { fromPr?: boolean }>();
      const options = optionsOf(flags);
      // Every word may be a flag here, since no task's id comes first.
      const given = textOf(["", ...words]).trim();
      const { text } = given === "-" ? await readInput({ path: given }, "amendment") : { text: given };
      await carryOn(flags, (run) => run.amend(text, { ...options, fromPr }));
    });

  withAgentFlags(program.command("sync"))
    .description("merge the target branch into a run's branch; a builder resolves any conflict")
    .examples("", "develop")
    .argument("[branch]", "the branch to merge in, which becomes the target (default: the one that the run started on)")
    .action(async (branch: string | undefined, _, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      const options = optionsOf(flags);
      await carryOn(flags, (run) => run.sync({ ...options, branch }));
    });
}

/** Follows the run where this command set it going. One that was live goes on in its own process. */
async function carryOn(flags: Flags, add: (run: Run) => Promise<Run>): Promise<void> {
  const before = await openRun(flags.run);
  const seen = before.history().length;
  const run = await add(before);
  if (run !== before) return printResult(run, await follow(run, flags), flags);
  for (const event of run.history().slice(seen)) {
    if (event.type === "notice") say(event.text);
    if (event.type === "task-added") say(`Added task ${event.task}. The run picks it up now.`);
  }
  await printSummary(run, run.view(), flags);
}
