// The commands that take a plan from a goal to a branch.

import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { DeputantError } from "../../errors.ts";
import { checkPlan, demo, draftPlan, findCommands, openRun, type Run, type RunView, runPlan } from "../../index.ts";
import { describePlan } from "../../views/plan-view.ts";
import { type CliCommand, withAgentFlags, withBaseFlags, withPlanFlags } from "../command.ts";
import { type Flags, inputIn, interruption, issueIn, optionsOf, refuseAgents } from "../flags.ts";
import { follow, printResult } from "../follow.ts";
import { confirm, type Globals, hasTerminal, print, say } from "../output.ts";

export function addPlanCommands(program: CliCommand): void {
  program
    .command("check")
    .description("show a plan's tasks and order, and advice; starts no agent")
    .examples("specs/001-albums/tasks.md", "plan.md --mermaid")
    .takesNoRun()
    .argument("<plan>", "a plan's file, - for stdin, or an issue's number or address")
    .option("--mermaid", "print the order as a Mermaid chart")
    .handle(async (flags: Globals & { mermaid?: boolean }, path: string) => {
      const view = await checkPlan(inputIn(path));
      const commands = await findCommands();
      const lines = commands ? ["", ...commands.lines, ...(commands.problem ? [commands.problem] : [])] : [];
      print(flags, { ...view, commands }, () =>
        flags.mermaid ? view.draw("mermaid") : [describePlan(view), ...lines].join("\n"),
      );
    });

  program
    .command("demo")
    .description("run a bundled plan in a scratch repository, with a scripted agent")
    .examples("", "--wait")
    .takesNoRun()
    .option("--wait", "leave the demo's question to you")
    .handle(async (flags: Globals & { wait?: boolean }) => {
      refuseAgents();
      const run = await demo({ wait: flags.wait, signal: interruption() });
      say(`The agent in this demo is scripted. The engine, git and the tests are real, in ${run.view().folder}.`);
      await show(run, flags);
    });

  withBaseFlags(withAgentFlags(program.command("plan")))
    .description("have a read-only agent draft a plan, for you to read and run")
    .examples('"Add CSV export to the reports page"')
    .takesNoRun()
    .argument("[goal]", "what you want built, or an issue's number or address")
    .option("--from <file>", "split this document into tasks, keeping all of its text")
    .option("-o, --output <file>", "where to save it (default: plan.md, or the next free name)")
    .handle(async ({ output, from, ...flags }: Flags & { output?: string; from?: string }, goal?: string) => {
      if (goal === undefined && !from) {
        throw new DeputantError("bad-usage", "There is nothing to plan.\nGive a goal, or a document with --from FILE.");
      }
      if (output && flags.detach) {
        throw new DeputantError(
          "bad-usage",
          "--output cannot be used with --detach.\nLeave one out. `deputant resume --run ID` saves a detached draft.",
        );
      }
      if (output && existsSync(output)) {
        throw new DeputantError("file-exists", `${output} already exists.\nGive another --output.`);
      }
      if (output && !existsSync(dirname(output))) {
        throw new DeputantError(
          "cannot-save",
          `There is no folder ${dirname(output)}.\nMake it, or give another --output.`,
        );
      }
      await show(
        await draftPlan(issueIn(goal ?? "") ?? goal ?? "", {
          ...optionsOf(flags),
          from: from ? inputIn(from) : undefined,
        }),
        flags,
        output,
      );
    });

  withPlanFlags(withBaseFlags(withAgentFlags(program.command("run"))))
    .description("build, test, review and land each task of a plan on a new branch")
    .examples("plan.md", "plan.md --builder claude:sonnet --reviewer codex --max-cost 20 --detach")
    .takesNoRun()
    .argument("<plan>", "a plan's file, - for stdin, or an issue's number or address")
    .handle(async (flags: Flags, path: string) => {
      const start = (more?: Partial<Flags>): Promise<Run> => runPlan(inputIn(path), optionsOf({ ...flags, ...more }));
      const attempt = async (more: Partial<Flags>): Promise<void> => show(await start(more), flags);
      const run = await start();
      await show(run, flags).catch(async (error: unknown) => {
        if (!(error instanceof DeputantError && error.code === "red-baseline" && hasTerminal(flags))) throw error;
        say(error.message);
        // Old failures can be told from new ones only where the check could name them.
        if (run.journal.state.baseline?.failed && (await confirm("Start, and block only on new failures?"))) {
          return attempt({ knownFailures: true });
        }
        if (await confirm("Start anyway? The first task must then make them pass.")) return attempt({ allowRed: true });
        process.exitCode = 2;
      });
    });

  withPlanFlags(withAgentFlags(program.command("resume")))
    .description("go on with a stopped run, with the options that it had and any that you add")
    .examples("", "--max-rounds 8")
    .option("--reload-settings", "take deputant.json as it is now, not as the run started with it")
    .handle(async (flags: Flags) => {
      const options = optionsOf(flags);
      await show(await (await openRun(flags.run)).resume(options), flags);
    });
}

async function show(run: Run, flags: Globals & { detach?: boolean }, output?: string): Promise<void> {
  const view = await follow(run, flags);
  if (view.returns === "draft" && view.status === "done") await saveDraft(view, flags, output);
  else await printResult(run, view, flags);
}

async function saveDraft(view: RunView, globals: Globals, output?: string): Promise<void> {
  const text = view.tasks[0]?.result ?? "";
  let path = output ?? "plan.md";
  for (let number = 2; !output && existsSync(path); number++) path = `plan-${number}.md`;
  await writeFile(path, text, { flag: "wx" }).catch((error: Error) => {
    throw new DeputantError(
      "cannot-save",
      `The plan could not be saved: ${error.message}\nTo save it here: deputant resume --run ${view.id}`,
    );
  });
  const plan = await checkPlan({ path });
  print(
    globals,
    { ...view, path, plan },
    () => `${describePlan(plan)}\n\nSaved as ${path}. Nothing has run. Read it, then: deputant run ${path}`,
  );
}
