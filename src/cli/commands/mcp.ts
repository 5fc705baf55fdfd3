import type { Command } from "commander";
import { type Flags, interruption, optionsOf, withAgentFlags, withBaseFlags, withPlanFlags } from "../flags.ts";

export function addMcpCommand(program: Command): void {
  withPlanFlags(withBaseFlags(withAgentFlags(program.command("mcp"))))
    .description("serve the tools to a coding agent, over MCP on stdio")
    .optionsGroup("Host:")
    .option("--call-timeout <time>", "how long the host lets a call take; a call returns its id before that", "60s")
    .action(async (_, command: Command) => {
      const { callTimeout, detach, ...flags } = command.optsWithGlobals<Flags & { callTimeout: string }>();
      const [{ serve }, { openTools }, { timeoutOf }] = await Promise.all([
        import("../../mcp/server.ts"),
        import("../../tools/open.ts"),
        import("../../tools/timeout.ts"),
      ]);
      // Stdin carries the protocol, so nothing may prompt on it.
      const { tools, close } = openTools(optionsOf({ ...flags, json: true }));
      const version = program.version() ?? "";
      await serve(tools, { version, callTimeoutMs: timeoutOf(callTimeout), signal: interruption() });
      await close();
    });
}
