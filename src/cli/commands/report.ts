import type { Command } from "commander";
import { openRun, resultText } from "../../index.ts";
import { type Globals, print } from "../output.ts";

export function addReportCommand(program: Command): void {
  program
    .command("report")
    .description("show what landed, the evidence of each gate, the findings and the cost")
    .action(async () => {
      const globals = program.opts<Globals>();
      const details = (await openRun(globals.run)).details();
      print(globals, details, () => resultText(details));
    });
}
