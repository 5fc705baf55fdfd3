// How `--help` groups and orders the commands and their flags.
import { type Command, Help, type Option } from "commander";

/** Each summary fits on one line. The command's own help has its full description. */
const COMMANDS: Record<string, Record<string, string>> = {
  "Start here:": {
    demo: "watch a whole run, with a scripted agent",
    verify: "find out whether your branch's tests prove its change",
    plan: "have an agent draft a plan",
    check: "show a plan's tasks and their order",
    run: "build, test and review a plan on a new branch",
    finish: "merge that branch, open a pull request, or discard it",
  },
  "Watch a run:": {
    status: "show where it stands",
    logs: "show what has happened",
    diff: "show its change",
    report: "show the evidence, the findings and the cost",
    list: "list the runs",
    ui: "serve a dashboard",
  },
  "Steer a run:": {
    resume: "go on with a stopped run",
    answer: "answer a task's question",
    approve: "let a task that waits for approval start",
    tell: "give a task's agent a new instruction",
    retry: "give a blocked task a fresh agent",
    skip: "go on without a task",
    amend: "ask for one more change",
    sync: "merge the target branch into the run's",
    cancel: "stop the run, and keep its work",
  },
  "Smaller jobs:": {
    implement: "build, test and review one change",
    review: "have specialists examine a change",
    spawn: "run independent prompts in parallel",
    delegate: "hand one prompt to an agent, in this folder",
    undo: "take back what a delegate changed",
  },
  "Set-up and services:": {
    doctor: "check git, the sandbox, the settings and the agents",
    install: "let an agent of yours call deputant",
    clean: "free disk space, and lose no work",
    mcp: "serve the MCP tools on stdio",
    worker: "take jobs from runs on other machines",
  },
};

/** A flag that is not here stands under "Options:", above these. */
const FLAGS: Record<string, string[]> = {
  "Agents:": ["--agent", "--builder", "--reviewer", "--escalate", "--fallback", "--effort"],
  "Tests:": ["--test", "--setup", "--known-failures", "--allow-red"],
  "Tasks:": ["--only", "--optional", "--jobs", "--serial", "--lookahead", "--batch", "--checkpoint"],
  "Limits:": ["--max-cost", "--max-time", "--max-tokens", "--max-rounds", "--turn-timeout"],
  "General:": ["--detach", "--lang", "--no-sandbox"],
  "Many machines:": ["--temporal", "--git-remote", "--worker-timeout"],
};

/** Up to this many flags read best as one list. */
const FEW_FLAGS = 8;

/** Every command that starts agents parses the same flags, so that a script can pass one list. These do nothing there. */
const NOT_SHOWN = [
  { commands: ["plan", "delegate"], flags: ["--builder", "--reviewer", "--escalate", "--max-rounds", "--serial"] },
  { commands: ["plan", "delegate"], flags: ["--test", "--setup", "--known-failures"] },
  { commands: ["plan"], flags: ["--jobs"] },
  { commands: ["delegate"], flags: ["--temporal", "--git-remote", "--worker-timeout"] },
  { commands: ["plan", "run", "implement", "spawn", "review", "amend", "sync"], flags: ["--partial-undo"] },
  { commands: ["install", "mcp"], flags: ["--detach"] },
];

const COMMAND_ORDER = Object.values(COMMANDS).flatMap(Object.keys);
const FLAG_ORDER = Object.values(FLAGS).flat();

/** Call it once the program has all its commands. */
export function groupHelp(program: Command): void {
  for (const command of program.commands) {
    const name = command.name();
    for (const [heading, summaries] of Object.entries(COMMANDS)) {
      if (summaries[name]) command.helpGroup(heading).summary(summaries[name]);
    }
    const hidden = NOT_SHOWN.flatMap(({ commands, flags }) => (commands.includes(name) ? flags : []));
    for (const option of command.options) {
      const heading = Object.keys(FLAGS).find((key) => FLAGS[key]?.includes(option.long ?? ""));
      option.helpGroup((command.options.length > FEW_FLAGS && heading) || "Options:");
      if (hidden.includes(option.long ?? "")) option.hideHelp();
    }
  }
}

/** Lists commands and flags in the order of the tables above, where commander follows that of their definitions. */
export class OrderedHelp extends Help {
  override showGlobalOptions = true;
  readonly #globalFlags: string[];

  /** `globalFlags` are those of the program's flags that apply to this command. */
  constructor(globalFlags: string[]) {
    super();
    this.#globalFlags = globalFlags;
  }

  override visibleGlobalOptions(command: Command): Option[] {
    return super.visibleGlobalOptions(command).filter(({ long = "" }) => this.#globalFlags.includes(long));
  }

  override visibleCommands(command: Command): Command[] {
    return COMMAND_ORDER.flatMap((name) => command.commands.filter((each) => each.name() === name));
  }

  override visibleOptions(command: Command): Option[] {
    const rank = ({ long = "", helpGroupHeading = "" }: Option): number =>
      helpGroupHeading in FLAGS ? FLAG_ORDER.indexOf(long) : -1;
    return super.visibleOptions(command).toSorted((a, b) => rank(a) - rank(b));
  }

  override groupItems<Item extends Command | Option>(
    _defined: Item[],
    visible: Item[],
    headingOf: (item: Item) => string,
  ): Map<string, Item[]> {
    return super.groupItems(visible, visible, headingOf);
  }

  /** Nearly every command has options, so saying so only takes room. */
  override subcommandTerm(command: Command): string {
    return super.subcommandTerm(command).replace(" [options]", "");
  }
}
