import { Argument, type Command } from "commander";
import { DeputantError } from "../../errors.ts";
import { HOSTS, type Host, type HostName } from "../../hosts/hosts.ts";
import { type Flags, optionsOf, withAgentFlags } from "../flags.ts";
import { print } from "../output.ts";

const KEPT = "left alone, since it is your own";

export function addCommands(program: Command): void {
  const command = program
    .command("install")
    .description("let an agent of yours call deputant: adds the MCP server and a skill to its settings")
    .addArgument(new Argument("<host>", "the agent").choices(Object.keys(HOSTS)))
    .option("--project", "use this project's files, not yours")
    .option("--undo", "remove what install added");
  const own = command.options.length;

  withAgentFlags(command)
    .addHelpText("after", "\nThe server gets the agent, limit and work options.")
    .action(async (name: HostName) => {
      const { project, undo, ...given } = command.optsWithGlobals<Flags & { project?: boolean; undo?: boolean }>();
      if (given.detach) throw new DeputantError("bad-usage", "--detach does not apply to install.");
      const flags = command.options.slice(own).flatMap((option) => {
        const key = option.attributeName();
        if (command.getOptionValueSource(key) !== "cli") return [];
        return option.required ? [`${option.long}`, `${command.getOptionValue(key)}`] : [`${option.long}`];
      });
      const { install } = await import("../../hosts/install.ts");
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
}
