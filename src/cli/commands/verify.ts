import type { Command } from "commander";
import { describeVerification, verify } from "../../index.ts";
import type { CliCommand } from "../command.ts";
import { type Flags, optionsOf } from "../flags.ts";
import { print, say } from "../output.ts";

export function addVerifyCommand(program: CliCommand): void {
  program
    .command("verify")
    .description("test this checkout's change, and try whether its tests prove it; needs no agent")
    .examples("", "--base HEAD~1")
    .takesNoRun()
    .option("--base <ref>", "verify all since this commit (default: where the branch left the main one)")
    .option("--test <command>", "the test command (default: detected)")
    .option("--setup <command>", 'the set-up command, or "" for none (default: detected)')
    .option("--known-failures", "let tests that fail on the base go on failing")
    .option("--lang <en|ja>", "the language of the verdict (default: from the locale)")
    .option("--no-sandbox", "run the tests with all your access")
    .action(async (_, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      const options = optionsOf(flags);
      try {
        const result = await verify({ ...options, progress: say });
        print(flags, result, () => describeVerification(result));
        if (!result.passed) process.exitCode = 1;
      } catch (error) {
        if (!options.signal?.aborted) throw error;
        process.exitCode = 130;
      }
    });
}
