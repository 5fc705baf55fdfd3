// `verify`, and the commands for the recipes other than a plan.

import { type Command, Option } from "commander";
import { DeputantError } from "../../errors.ts";
import {
  delegate,
  describeVerification,
  fixFindings,
  implement,
  openRun,
  type PlanOptions,
  type Run,
  review,
  spawn,
  synthesise,
  type Undone,
  undo,
  verify,
} from "../../index.ts";
import { readInput, remoteCaller, replyOf } from "../../tools/toolbox.ts";
import type { Reply } from "../../tools/tools.ts";
import { type CliCommand, withAgentFlags, withBaseFlags } from "../command.ts";
import { channelOf, type Flags, inputIn, interruption, optionsOf, refuseAgents } from "../flags.ts";
import { follow, followToResult, printResult, printSummary } from "../follow.ts";
import { type Globals, print, printExact, printJson, say } from "../output.ts";

const EXIT_CODES: Record<Reply["kind"], number> = { result: 0, running: 0, aborted: 1, question: 3 };

export function addRecipeCommands(program: CliCommand): void {
  program
    .command("verify")
    .description("test this checkout's change, and find out whether its tests prove it; needs no agent")
    .examples("", "--base HEAD~1")
    .takesNoRun()
    .option("--base <ref>", "verify all since this commit (default: where the branch left the main one)")
    .option("--test <command>", "the test command (default: detected)")
    .option("--setup <command>", 'the set-up command, or "" for none (default: detected)')
    .option("--known-failures", "let tests that fail on the base go on failing")
    .option("--lang <en|ja>", "the language of the verdict (default: from the locale)")
    .option("--no-sandbox", "run the tests with all your access")
    .handle(async (flags: Flags) => {
      const options = optionsOf(flags);
      try {
        const result = await verify({ ...options, progress: say });
        print(flags, result, () => describeVerification(result));
        if (result.check.failed?.length && !result.check.known && !options.knownFailures) {
          say("\nIf they also fail without your change, pass --known-failures: then only new failures count.");
        }
        if (!result.passed) process.exitCode = 1;
      } catch (error) {
        if (!options.signal?.aborted) throw error;
        process.exitCode = 130;
      }
    });

  withBaseFlags(withAgentFlags(program.command("implement")))
    .description("have one brief built, tested and checked against the brief")
    .examples("brief.md", "- --builder claude:haiku < brief.md")
    .takesNoRun()
    .argument(
      "<brief>",
      "a brief's file, - for stdin, an issue's number or address, or a review's id to fix its findings",
    )
    .handle(async (flags: Flags, path: string) => {
      const options = optionsOf(flags);
      const run = /^review-[a-z\d]{11}$/.test(path)
        ? await fixFindings(await openRun(path), options)
        : await implement(inputIn(path), options);
      await followToResult(run, flags);
    });

  withBaseFlags(withAgentFlags(program.command("spawn")))
    .description("run independent prompts in parallel, then test and review them as a whole")
    .examples("tasks.json --jobs 2")
    .takesNoRun()
    .argument("<file>", 'JSON as in {"tasks": [{"description": "…", "prompt": "…"}]}, or - for stdin')
    .handle(async (flags: Flags, path: string) => {
      await followToResult(await spawn({ path }, optionsOf(flags)), flags);
    });

  withAgentFlags(program.command("review"))
    .description("have read-only specialists examine a change in parallel")
    .examples("", "--base main --lenses security,tests")
    .takesNoRun()
    .argument("[target]", "a branch, or a range A..B (default: your uncommitted work, else this branch, else all)")
    .option("--base <ref>", "review all since this commit, or a range A..B")
    .option("--lenses <names>", "the specialists (default: security,performance,architecture,tests)")
    .addOption(new Option("--fix", "then have the findings fixed, on a new branch").conflicts("detach"))
    .handle(async ({ lenses, fix, ...flags }: Flags & { lenses?: string; fix?: boolean }, target?: string) => {
      const run = await review({ target, lenses: lenses?.split(/[\s,、]+/) }, optionsOf(flags));
      const view = await follow(run, flags);
      const fixable = view.status === "done" && synthesise(run.details()).findings.length > 0;
      if (!fix || !fixable) {
        await printResult(run, view, flags);
        if (fixable && !flags.json) say(`To have the findings fixed: deputant implement ${run.id}`);
        return;
      }
      say(`To read the findings: deputant report --run ${run.id}`);
      await followToResult(await fixFindings(run, { ...optionsOf(flags), base: undefined }), flags);
    });

  withAgentFlags(program.command("delegate"))
    .description("hand one prompt to an agent that works in this folder, and print its final text")
    .examples('"List the unused exports in src/, as path:line."', '--run ID "Use UTC."   # answers the same agent')
    .argument("<prompt>", "all that the agent needs to know, or - for stdin")
    .action(async (given: string, _, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      const channel = channelOf(command);
      const { text: prompt } = await readInput(given === "-" ? { path: given } : { text: given }, "prompt");
      await (channel ? delegateThroughChannel(channel, prompt, flags) : delegateHere(prompt, flags));
    });

  program
    .command("undo")
    .description("take back what the latest delegate in this folder changed; later edits are never overwritten")
    .examples("", "src/ --remove-new")
    .argument("[paths...]", "only these files and folders")
    .option("--remove-new", "also remove the files that appeared while it worked, yours included")
    .handle(async (flags: Globals & { removeNew?: boolean }, paths: string[]) => {
      refuseAgents();
      const undone = await undo({ run: flags.run, paths, removeNew: flags.removeNew });
      print(flags, undone, () => describeUndone(undone));
      if (undone.notStored.length > 0) process.exitCode = 1;
    });
}

function describeUndone({ id, restored, removed, kept, ignored, notStored, replaced }: Undone): string {
  const lists = Object.entries({
    Restored: restored,
    Removed: removed,
    "Left alone, since they are new and may be yours (--remove-new removes them)": kept,
    "Left alone, since git ignores them and your own programs may use them (name them to restore them)": ignored,
    "Not restored, since there is no copy": notStored,
  }).flatMap(([title, paths]) => (paths.length > 0 ? [`${title}:`, ...paths.map((path) => `  ${path}`)] : []));
  if (lists.length === 0) return `${id} has no change left to take back. For an earlier delegate, add --run ID.`;
  return [...lists, ...(replaced ? [`What was there until now is in ${replaced}`] : [])].join("\n");
}

async function delegateHere(prompt: string, flags: Flags): Promise<void> {
  const options = optionsOf(flags);
  const run = flags.run ? await continueDelegate(flags.run, prompt, options) : await delegate({ prompt }, options);
  const view = await follow(run, flags);
  if (flags.json || view.status === "running") return printSummary(run, view, flags);
  printExact(`${(await replyOf(run)).text}\n`);
}

async function continueDelegate(id: string, text: string, options: PlanOptions): Promise<Run> {
  const run = await openRun(id);
  if (run.view().returns !== "text") {
    throw new DeputantError("bad-usage", `${id} is not a delegate's run. Use: deputant tell TASK TEXT --run ${id}`);
  }
  // Where a question is open, an instruction answers it.
  return run.request({ type: "tell", task: "1", text }).live ? run : run.resume(options);
}

async function delegateThroughChannel(channel: string, prompt: string, flags: Flags): Promise<void> {
  const caller = remoteCaller(channel);
  const call = { signal: interruption() };
  const reply = await (flags.run ? caller.send(flags.run, prompt, call) : caller.delegate({ prompt }, call));
  if (flags.json) printJson(reply);
  else printExact(`${reply.text}\n`);
  process.exitCode = EXIT_CODES[reply.kind];
}
