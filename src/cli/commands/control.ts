// The commands by which a person adds to a run, or decides for it.

import { Argument } from "commander";
import { type FinishOptions, openRun, type Request, type Run } from "../../index.ts";
import { readInput } from "../../tools/toolbox.ts";
import { type CliCommand, withAgentFlags } from "../command.ts";
import { type Flags, interruption, optionsOf, refuseAgents, textOf } from "../flags.ts";
import { flagFor, followToResult, printSummary } from "../follow.ts";
import { ask, type Globals, hasTerminal, print, say } from "../output.ts";

const ENDINGS = ["merge", "pr", "keep", "discard"] as const;

export function addControlCommands(program: CliCommand): void {
  const globals = (): Globals => program.opts();
  const forTask = (name: string, description: string): CliCommand =>
    program.command(name).description(description).argument("<task>", "the task's id");
  const record = async (request: Request): Promise<void> => {
    refuseAgents();
    const run = await openRun(globals().run);
    const { live } = run.request(request);
    const flag = await flagFor(run);
    const others = run
      .view()
      .tasks.flatMap((task) =>
        request.type === "skip" && task.with?.toLowerCase() === request.task.toLowerCase() ? task.id : [],
      );
    const also = others.length > 0 ? `, also for ${others.join(", ")}, which cannot land without it` : "";
    print(
      globals(),
      { id: run.id, recorded: request, live },
      () => `Recorded${also}. ${live ? "The run picks it up now." : `To go on: deputant resume${flag}`}`,
    );
  };

  withAgentFlags(program.command("amend"))
    .description("add a change to a run's branch; it passes every gate")
    .examples('"Rename the option to preview, and document it."', "--from-pr")
    .argument("[text...]", "what to change, or - for stdin")
    .allowUnknownOption()
    .option("--from-pr", "take the pull request's failed checks, and the open comments of people with write access")
    .handle(async ({ fromPr, ...flags }: Flags & { fromPr?: boolean }, words: string[]) => {
      const options = optionsOf(flags);
      // `textOf` takes a single word for a message. Here even that may be a mistyped flag, so it gets an empty one too.
      const given = textOf(["", ...words]).trim();
      const { text } = given === "-" ? await readInput({ path: given }, "amendment") : { text: given };
      await addToRun(flags, (run) => run.amend(text, { ...options, fromPr }));
    });

  withAgentFlags(program.command("sync"))
    .description("merge the target branch into a run's branch; a builder resolves any conflict")
    .examples("", "develop")
    .argument("[branch]", "the branch to merge in, which becomes the target (default: the run's target)")
    .handle(async (flags: Flags, branch?: string) => {
      const options = optionsOf(flags);
      await addToRun(flags, (run) => run.sync({ ...options, branch }));
    });

  forTask("answer", "answer a task's question")
    .examples('3 "Use UTC everywhere."')
    .argument("<text...>", "your answer")
    .allowUnknownOption()
    .action((task: string, words: string[]) => record({ type: "answer", task, text: textOf(words) }));
  forTask("tell", "give a task's agent a new instruction, which its reviewers see too")
    .examples('2 "Keep the old flag working."')
    .argument("<text...>", "the instruction")
    .allowUnknownOption()
    .action((task: string, words: string[]) => record({ type: "tell", task, text: textOf(words) }));
  forTask("approve", "let a task start, pass a checkpoint, or say that a manual task is done")
    .examples("4")
    .action((task: string) => record({ type: "approve", task }));
  forTask("retry", "give a blocked or skipped task a fresh agent and fresh limits; `final` retries the final review")
    .examples("2", "2 --as-is   # after you have fixed its workspace")
    .option("--as-is", "send its workspace through the gates as you left it")
    .action((task: string, { asIs }: { asIs?: boolean }) => record({ type: "retry", task, asIs }));
  forTask("skip", "go on without a task")
    .examples("2")
    .action((task: string) => record({ type: "skip", task }));

  program
    .command("cancel")
    .description("stop a run and all that it started; its work is kept, and resume continues")
    .examples("", "--run ID")
    .action(async () => {
      refuseAgents();
      const run = await openRun(globals().run);
      await printSummary(run, await run.cancel(), globals());
    });

  program
    .command("finish")
    .description(
      "end a run: merge its branch (tested first), open a pull request, keep the branch, or discard the work",
    )
    .examples("merge", "pr --into develop")
    .addArgument(new Argument("<how>").choices(ENDINGS))
    .option("--into <branch>", "the branch to merge into (default: the one that the run started on)")
    .option("--unfinished", "take what has landed although the run is not done")
    .option("--confirm <word>", 'the word "discard", where there is no terminal to type it in')
    .action(async (how: (typeof ENDINGS)[number], options: FinishOptions) => {
      refuseAgents();
      const run = await openRun(globals().run);
      const asks = how === "discard" && options.confirm === undefined && hasTerminal(globals());
      const confirm = asks
        ? await ask(`This deletes ${run.view().branch ?? run.id} and all its work. Type "discard" to go ahead:`)
        : options.confirm;
      const approve = (proposal: string): boolean => {
        say(proposal);
        return true;
      };
      const view = await run.finish(how, { ...options, confirm, approve, signal: interruption() });
      await printSummary(run, view, globals());
    });
}

/** Adds work to a run. A stopped run is resumed and followed here, and a live one goes on in its own process. */
async function addToRun(flags: Flags, add: (run: Run) => Promise<Run>): Promise<void> {
  const before = await openRun(flags.run);
  const seen = before.history().length;
  const run = await add(before);
  if (run !== before) return followToResult(run, flags);
  for (const event of run.history().slice(seen)) {
    if (event.type === "notice") say(event.text);
    if (event.type === "task-added") say(`Added task ${event.task}. The run picks it up now.`);
  }
  await printSummary(run, run.view(), flags);
}
