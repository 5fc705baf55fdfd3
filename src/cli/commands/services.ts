// The commands for set-up and upkeep.
import type { Command } from "commander";
import { clean, doctor } from "../../index.ts";
import { counted } from "../../report/format.ts";
import { refuseAgents } from "../flags.ts";
import { type Globals, print } from "../output.ts";

export function addCommands(program: Command): void {
  const globals = (): Globals => program.opts();

  program
    .command("doctor")
    .description("check git, the sandbox, the settings and each agent")
    .action(async () => {
      const result = await doctor();
      const lines = [...result.checks, ...result.agents].flatMap(({ name, ok, detail, fix, capabilities }) => {
        const able = Object.entries(capabilities ?? {}).flatMap(([capability, has]) => (has ? capability : []));
        const notes = [...(able.length > 0 ? [`can: ${able.join(", ")}`] : []), ...(fix?.split("\n") ?? [])];
        return [`${ok ? "ok" : "--"}  ${name.padEnd(12)}${detail}`, ...notes.map((note) => `${" ".repeat(16)}${note}`)];
      });
      print(globals(), result, () =>
        [...lines, "", result.ok ? "Ready to run." : "Not ready: a run needs git, the sandbox and one agent."].join(
          "\n",
        ),
      );
      process.exitCode = result.ok ? 0 : 1;
    });

  program
    .command("clean")
    .description("free the workspaces of this project's stopped runs; their work is stored first")
    .option("--dry-run", "only show what would go")
    .action(async ({ dryRun }: { dryRun?: boolean }) => {
      refuseAgents();
      const result = await clean({ dryRun });
      const size = (bytes: number): string => `${(Math.max(bytes, 0) / 1e6).toFixed(1)} MB`;
      const workspaces = counted(result.workspaces, "workspace");
      print(globals(), result, () =>
        [
          dryRun
            ? `Would remove ${workspaces}.`
            : `Removed ${workspaces}, and freed ${size(result.bytesBefore - result.bytesAfter)}.`,
          ...result.kept.map(({ id, reason }) => `${id} keeps its workspaces. ${reason}`),
          `${result.folder} takes ${size(result.bytesAfter)}.`,
        ].join("\n"),
      );
    });
}
