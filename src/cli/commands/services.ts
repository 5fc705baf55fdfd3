// The commands for set-up and upkeep, and the two servers.

import { once } from "node:events";
import { Argument, InvalidArgumentError, Option } from "commander";
import { DeputantError } from "../../errors.ts";
import { HOSTS, type Host, type HostName } from "../../hosts/hosts.ts";
import { install } from "../../hosts/install.ts";
import { settleEnvironment } from "../../hosts/server.ts";
import { clean, doctor, openRun, runWorker, tryAgents } from "../../index.ts";
import { openTools, remoteTools } from "../../tools/toolbox.ts";
import { counted } from "../../views/format.ts";
import { type CliCommand, toNumber, withAgentFlags, withBaseFlags, withPlanFlags } from "../command.ts";
import { channelOf, type Flags, interruption, optionsOf, refuseAgents } from "../flags.ts";
import { type Globals, print, say } from "../output.ts";

type Finding = Awaited<ReturnType<typeof tryAgents>>[number];

const KEPT = "left alone, since it is your own";

export function addServiceCommands(program: CliCommand): void {
  program
    .command("ui")
    .description("serve a dashboard on this machine, to follow runs and decide for them")
    .examples("--port 4000")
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

  program
    .command("doctor")
    .description("check git, the sandbox, the settings, the test commands and each agent")
    .examples("--json", "--live --agent codex")
    .takesNoRun()
    .option("--live", "also take each configured agent through one tiny real task, which your provider bills")
    .addOption(new Option("--agent <spec>", "the agent to try live").implies({ live: true }))
    .addOption(new Option("--no-sandbox", "try it with all your access").implies({ live: true }))
    .action(async ({ live: isLive, ...flags }: Flags & { live?: boolean }) => {
      const found = await doctor();
      const live = isLive ? await tryAgents(optionsOf(flags), say) : undefined;
      const ok = live ? [...found.checks, ...live].every((finding) => finding.ok) : found.ok;
      const verdict = ok
        ? "Ready to run."
        : "Not ready: a run needs git, the sandbox, an agent that works and a way to run the tests.";
      const lines = [...found.checks, ...found.agents, ...(live ?? [])].flatMap(linesOf);
      print(program.opts(), { ...found, ok, live }, () => [...lines, "", verdict].join("\n"));
      process.exitCode = ok ? 0 : 1;
    });

  program
    .command("clean")
    .description(
      "free the workspaces of this project's stopped runs, storing their work first, and remove expired runs",
    )
    .examples("--dry-run")
    .takesNoRun()
    .option("--dry-run", "only show what would go")
    .option("--remove <id>", "also remove this run for good, with any work that its branch lacks")
    .action(async ({ dryRun, remove }: { dryRun?: boolean; remove?: string }) => {
      refuseAgents();
      const result = await clean({ dryRun, remove });
      const size = (bytes: number): string => `${(Math.max(bytes, 0) / 1e6).toFixed(1)} MB`;
      const runs = result.runs.length > 0 ? ` and ${counted(result.runs.length, "run")}` : "";
      const removed = counted(result.workspaces, "workspace") + runs;
      print(program.opts(), result, () =>
        [
          dryRun
            ? `Would remove ${removed}.`
            : `Removed ${removed}, and freed ${size(result.bytesBefore - result.bytesAfter)}.`,
          ...result.kept.map(({ id, reason }) => `${id} keeps its workspaces. ${reason}`),
          `${result.folder} takes ${size(result.bytesAfter)}.`,
        ].join("\n"),
      );
    });

  program
    .command("worker")
    .description("take the jobs of runs on other machines, in this machine's sandbox and with its logins")
    .examples("--temporal build.example.com:7233 --git-remote git@example.com:team/relay.git --jobs 8")
    .takesNoRun()
    .option("--temporal <address>", "the Temporal server to take jobs from")
    .option("--git-remote <remote>", "the remote through which code travels")
    .option("--jobs <n>", "agents at work at once, and checks too (default: 4)", toNumber)
    .option("--name <name>", "what runs call this worker (default: the machine's name)")
    .option("--agent <spec>", "a command agent that runs may name")
    .option("--no-sandbox", "run agents and tests with all your access")
    .handle(async (flags: Flags & { name?: string }) => {
      const { allowOutside, ...options } = optionsOf(flags);
      await runWorker({ ...options, signal: interruption(), progress: say });
      print(flags, { stopped: true }, () => "The worker has stopped.");
    });

  const command = program
    .command("install")
    .description("let an agent of yours call deputant: adds the MCP server and a skill to its settings")
    .addArgument(new Argument("<host>", "the agent").choices(Object.keys(HOSTS)))
    .option("--project", "use this project's files, not yours")
    .option("--undo", "remove what install added");
  const own = command.options.length;

  withAgentFlags(command)
    .addHelpText("after", "\nEvery flag but --project and --undo is passed on to the server.")
    .examples("claude", "codex --builder claude:sonnet --max-cost 10", "codex --undo")
    .takesNoRun()
    .handle(async ({ project, undo, ...given }: Flags & { project?: boolean; undo?: boolean }, name: HostName) => {
      if (given.detach) throw new DeputantError("bad-usage", "--detach does not apply to install.");
      const flags = command.options.slice(own).flatMap((option) => {
        const key = option.attributeName();
        if (command.getOptionValueSource(key) !== "cli") return [];
        return option.required ? [`${option.long}`, `${command.getOptionValue(key)}`] : [`${option.long}`];
      });
      const { signal, allowOutside, ...options } = optionsOf(given);
      const changes = await install(name, { project, undo, flags, options });

      const host: Host = HOSTS[name];
      const lines = changes.map(
        ({ what, path, result }) => `${what.padEnd(6)}  ${result === "kept" ? KEPT : result}: ${path}`,
      );
      const changed = changes.some(({ result }) => ["added", "updated", "removed"].includes(result));
      const next = [`Restart ${host.title}.`, project && !undo && host.projectStep].filter(Boolean).join(" ");
      print(given, { host: name, changes }, () => [...lines, changed ? next : "Nothing changed."].join("\n"));
    });

  const mcp = program.command("mcp");
  withPlanFlags(withBaseFlags(withAgentFlags(mcp)))
    .description("serve the tools to a coding agent, over MCP on stdio")
    .examples("--agent claude:sonnet --call-timeout 10m")
    .takesNoRun()
    .option("--call-timeout <time>", "how long the host lets a call take; a call returns its id before that", "60s")
    .option("--path <folders>", "where to look for git and the agents, after the host's PATH")
    .addOption(new Option("--channel <socket>").hideHelp())
    .handle(async ({ callTimeout, path, detach, ...flags }: Flags & { callTimeout: string; path?: string }) => {
      if (path) settleEnvironment(path);
      const channel = channelOf(mcp);
      // Stdin carries the protocol, so nothing may prompt on it.
      const { tools, close } = channel ? remoteTools(channel) : openTools(optionsOf({ ...flags, json: true }));
      const { serve } = await import("../../tools/mcp.ts");
      const version = program.version() ?? "";
      await serve(tools, { version, callTimeout, signal: interruption() });
      await close();
    });
}

function toPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a number up to 65535.");
}

function linesOf({ name, ok, detail, fix, notice, capabilities }: Finding): string[] {
  const able = Object.entries(capabilities ?? {}).flatMap(([capability, has]) => (has ? capability : []));
  const [first, ...notes] = [detail, able.length > 0 && `can: ${able.join(", ")}`, notice, fix]
    .filter(Boolean)
    .join("\n")
    .split("\n");
  return [`${ok ? "ok" : "--"}  ${name.padEnd(11)} ${first}`, ...notes.map((note) => `${" ".repeat(16)}${note}`)];
}
