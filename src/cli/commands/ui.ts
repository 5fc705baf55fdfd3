import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import { openRun } from "../../index.ts";
import { interruption, refuseAgents } from "../flags.ts";
import { type Globals, say } from "../output.ts";

export function addCommands(program: Command): void {
  program
    .command("ui")
    .description("serve a dashboard on this machine, to follow runs and decide for them")
    .option("--port <n>", "the port to listen on (default: a free one)", toPort)
    .action(async ({ port }: { port?: number }) => {
      refuseAgents();
      const { json, run }: Globals = program.opts();
      const fragment = run === undefined ? "" : `#run=${(await openRun(run)).id}`;
      const { serveDashboard } = await import("../../web/server.ts");
      const dashboard = await serveDashboard({ port });
      const interrupted = once(interruption(), "abort");
      const url = dashboard.url + fragment;
      process.stdout.write(`${json ? JSON.stringify({ url }) : url}\n`);
      if (!json) say("Open this address, and keep it to yourself. Ctrl-C stops the dashboard; runs go on.");
      await interrupted;
      await dashboard.close();
    });
}

function toPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a number up to 65535.");
}
