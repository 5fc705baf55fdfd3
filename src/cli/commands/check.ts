import { stat } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { checkPlan } from "../../index.ts";
import { describePlan } from "../../report/plan-view.ts";
import { type Globals, print } from "../output.ts";

/** In bytes. A smaller plan is read before optimised code pays off, and the optimiser's threads compete with it. */
const WORTH_OPTIMISING = 1_000_000;

export function addCommands(program: Command): void {
  program
    .command("check")
    .description("show a plan's tasks and order, and advice; starts no agent")
    .argument("<plan>", "a plan's file, or - for stdin")
    .option("--mermaid", "print the order as a Mermaid chart")
    .action(async (path: string, _, command: Command) => {
      const flags = command.optsWithGlobals<Globals & { mermaid?: boolean }>();
      // Stdin has no size, and counts as small.
      const file = await stat(path).catch(() => undefined);
      if ((file?.size ?? 0) < WORTH_OPTIMISING) setFlagsFromString("--no-opt");
      const view = await checkPlan({ path });
      print(flags, view, () => (flags.mermaid ? view.draw("mermaid") : describePlan(view)));
      // Left to end by itself, Node would first collect the plan's garbage.
      process.stdout.write("", () => process.exit());
    });
}
