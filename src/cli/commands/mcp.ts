import { type Command, Option } from "commander";
import type { Toolbox } from "../../tools/tool.ts";
import {
  channelOf,
  type Flags,
  interruption,
  optionsOf,
  withAgentFlags,
  withBaseFlags,
  withPlanFlags,
} from "../flags.ts";

export function addCommands(program: Command): void {
  withPlanFlags(withBaseFlags(withAgentFlags(program.command("mcp"))))
    .description("serve the tools to a coding agent, over MCP on stdio")
    .optionsGroup("Host:")
    .option("--call-timeout <time>", "how long the host lets a call take; a call returns its id before that", "60s")
    .option("--path <folders>", "where to look for git and the agents, after the host's PATH")
    .addOption(new Option("--channel <socket>").hideHelp())
    .action(async (_, command: Command) => {
      const { callTimeout, path, detach, ...flags } = command.optsWithGlobals<
        Flags & { callTimeout: string; path?: string }
      >();
      if (path) (await import("../../hosts/server.ts")).settleEnvironment(path);
      const [{ serve }, { timeoutOf }, { tools, close }] = await Promise.all([
        import("../../mcp/server.ts"),
        import("../../tools/timeout.ts"),
        toolboxFor(channelOf(command), flags),
      ]);
      const version = program.version() ?? "";
      await serve(tools, { version, callTimeoutMs: timeoutOf(callTimeout), signal: interruption() });
      await close();
    });
}

async function toolboxFor(channel: string | undefined, flags: Flags): Promise<Toolbox> {
  if (channel) return (await import("../../tools/remote.ts")).remoteTools(channel);
  // Stdin carries the protocol, so nothing may prompt on it.
  return (await import("../../tools/open.ts")).openTools(optionsOf({ ...flags, json: true }));
}
