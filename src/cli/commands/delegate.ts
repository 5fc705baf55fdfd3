import type { Command } from "commander";
import { DeputantError } from "../../errors.ts";
import { delegate, openRun } from "../../index.ts";
import type { Reply } from "../../tools/tool.ts";
import { channelOf, type Flags, interruption, optionsOf, withAgentFlags } from "../flags.ts";
import { follow, printSummary } from "../follow.ts";
import { print, printExact } from "../output.ts";

const EXIT_CODES: Record<Reply["kind"], number> = { result: 0, running: 0, aborted: 1, question: 3 };

export function addCommands(program: Command): void {
  withAgentFlags(program.command("delegate"))
    .description("hand one prompt to an agent that works in this folder, and print its final text")
    .argument("<prompt>", "all that the agent needs to know, or - for stdin")
    .action(async (given: string, _, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      const channel = channelOf(command);
      const { readInput } = await import("../../tools/remote.ts");
      const { text: prompt } = await readInput(given === "-" ? { path: given } : { text: given }, "prompt");
      await (channel ? throughChannel(channel, prompt, flags) : directly(prompt, flags));
    });
}

async function directly(prompt: string, flags: Flags): Promise<void> {
  const options = optionsOf(flags);
  const run = flags.run ? await continued(flags.run, prompt, options) : await delegate({ prompt }, options);
  const view = await follow(run, flags);
  if (flags.json || view.status === "running") return printSummary(run, view, flags);
  const { replyOf } = await import("../../tools/open.ts");
  printExact(`${(await replyOf(run)).text}\n`);
}

async function continued(id: string, text: string, options: ReturnType<typeof optionsOf>): ReturnType<typeof openRun> {
  const run = await openRun(id);
  if (run.view().recipe !== "delegate") {
    throw new DeputantError("bad-usage", `${id} is not a delegate's run. Use: deputant tell TASK TEXT --run ${id}`);
  }
  // Where a question is open, an instruction answers it.
  return run.request({ type: "tell", task: "1", text }).live ? run : run.resume(options);
}

async function throughChannel(channel: string, prompt: string, flags: Flags): Promise<void> {
  const { remoteCaller } = await import("../../tools/remote.ts");
  const caller = remoteCaller(channel);
  const call = { signal: interruption() };
  const reply = await (flags.run ? caller.send(flags.run, prompt, call) : caller.delegate({ prompt }, call));
  if (flags.json) print(flags, reply, () => "");
  else printExact(`${reply.text}\n`);
  process.exitCode = EXIT_CODES[reply.kind];
}
