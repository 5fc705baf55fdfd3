import { mkdirSync, writeFileSync } from "node:fs";
import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { allowanceOf, MAX_DEPTH, withLiveUsage } from "../../core/limits.ts";
import type { RunState } from "../../core/state.ts";
import { partsOf } from "../../core/tasks.ts";
import type { Section } from "../../engine/prompts/assignment.ts";
import { DeputantError } from "../../errors.ts";
import { namesIn, packagePath } from "../../files.ts";
import { type RunLayout, runLayout } from "../../store/layout.ts";
import { addUsage, NO_USAGE, tokensOf, type Usage } from "../../vocabulary.ts";
import type { ChannelOpener, HeldRun } from "../hold/services.ts";
import type { RunOptions } from "../options.ts";
import type { Run } from "../run.ts";
import type { DelegateJob } from "./reply.ts";
import { type CallScope, CallSession } from "./session.ts";
import { listen } from "./socket.ts";

/** A Unix socket's path has about 100 bytes. */
const LONGEST_TMPDIR = 60;
/** Added to the agent's timeout for tools, so that the turn's own limit always comes first. */
const SPARE_MS = 60_000;
/** The paths come in variables, so that no character of theirs needs quoting. */
const COMMAND = '#!/bin/sh\nexec "$DEPUTANT_NODE" "$DEPUTANT_MAIN" "$@"\n';

/** Lets a delegate hand work on during one turn. It gets a socket, and a `deputant` on its PATH that calls it. */
export async function openChannel(
  held: HeldRun,
  turn: { id: number; token: string },
  childRuns: ChildRuns,
): ReturnType<ChannelOpener> {
  const children = new Children(held, turn, childRuns);
  const unfinished = await children.unfinished();
  const session = new CallSession(children);
  const parent = Buffer.byteLength(tmpdir()) <= LONGEST_TMPDIR ? tmpdir() : "/tmp";
  const folder = await realpath(await mkdtemp(join(parent, "deputant-")));
  const socket = join(folder, "channel");
  await writeFile(join(folder, "deputant"), COMMAND, { mode: 0o700 });
  const hangUp = await listen(socket, session);

  const main = packagePath("dist/cli/main.js");
  const timeoutMs = held.journal.state.settings.limits.turnTimeout + SPARE_MS;
  const flags = ["--channel", socket, "--call-timeout", `${timeoutMs}ms`];
  const PATH = [folder, process.env.PATH].join(delimiter);
  return {
    mcp: { name: "deputant", argv: [process.execPath, main, "mcp", ...flags], timeoutMs },
    access: {
      sockets: [socket],
      readable: [folder, process.execPath, ...ownCode()],
      env: { PATH, DEPUTANT_CHANNEL: socket, DEPUTANT_NODE: process.execPath, DEPUTANT_MAIN: main },
    },
    unfinished,
    onUsage: (listener) => children.onUsage(listener),
    async close() {
      hangUp();
      await session.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** This package, and the outermost `node_modules` around it, where its dependencies may have been hoisted. */
function ownCode(): string[] {
  const around = /^.*?\/node_modules(?=\/)/.exec(packagePath("")) ?? [];
  return [...["assets", "dist", "node_modules", "package.json"].map((name) => packagePath(name)), ...around];
}

/** How a child is started and opened. It is passed in, because a child's run opens a channel in turn. */
export interface ChildRuns {
  start(job: DelegateJob, options: RunOptions, parent: HeldRun): Promise<Run>;
  open(layout: RunLayout): Run;
}

/** All that one delegate can reach: the runs that it started, in this turn or an earlier one. */
class Children implements CallScope {
  /** The folder that holds an empty file for each child. */
  readonly #list: string;
  /** The usage of each child's turn that ended during this turn of the parent. */
  readonly #used = new Map<string, Usage>();
  #listener?: (usage: Usage) => void;

  constructor(
    private readonly parent: HeldRun,
    private readonly turn: { id: number; token: string },
    private readonly childRuns: ChildRuns,
  ) {
    this.#list = join(parent.layout.root, "children");
  }

  async delegate(job: DelegateJob, signal: AbortSignal): Promise<Run> {
    refuseEndlessNesting(this.parent.journal.state, job.prompt, this.turn.token);
    const run = await this.childRuns.start(job, { ...this.resumption(), signal }, this.parent);
    mkdirSync(this.#list, { recursive: true });
    writeFileSync(join(this.#list, run.id), "");
    return run;
  }

  async open(id: string): Promise<Run> {
    const ids = namesIn(this.#list);
    if (ids.includes(id)) return this.childRuns.open(runLayout(this.parent.layout.project, id));
    throw new DeputantError(
      "no-run",
      `You did not start ${id}. The ids of your children: ${ids.join(", ") || "none"}.`,
    );
  }

  /** The parent's agent and sandbox, and what is left of its limits on top of what the child has used itself. */
  resumption(child?: Run): RunOptions {
    const state = withLiveUsage(this.parent.journal.state, this.parent.spending, Date.now());
    const { roles, fallback, lang, sandbox, limits } = state.settings;
    const left = allowanceOf(state, state.tasks[0]);
    const { usage = NO_USAGE, elapsed = 0 } = child?.journal.state ?? {};
    return {
      cwd: state.run.folder,
      roles: { delegate: roles.delegate },
      customAgents: Object.fromEntries(this.parent.machine.agents),
      fallback,
      lang,
      sandbox,
      maxTokens: Math.max(1, left.tokens + tokensOf(usage)),
      maxCost: limits.maxCost && Math.max(Number.MIN_VALUE, left.runCost + (usage.cost ?? 0)),
      maxTime: `${Math.max(1, left.runMs + elapsed)}ms`,
      maxToolCalls: limits.maxToolCalls,
      turnTimeout: `${limits.turnTimeout}ms`,
      silenceTimeout: `${limits.silenceTimeout}ms`,
    };
  }

  watch({ id, journal }: Run): void {
    let seen = journal.events.length;
    journal.listen(() => {
      for (const event of journal.events.slice(seen)) {
        if (event.type !== "step-ended" || event.outcome.kind !== "turn" || !event.outcome.usage) continue;
        this.#used.set(`${id}/${event.id}`, event.outcome.usage);
        this.#listener?.([...this.#used.values()].reduce(addUsage));
      }
      seen = journal.events.length;
    });
  }

  onUsage(listener: (usage: Usage) => void): void {
    this.#listener = listener;
  }

  /** The children that are not done. The prompt names them, since the agent may have no memory of earlier turns. */
  async unfinished(): Promise<Section[]> {
    const lines: string[] = [];
    for (const id of namesIn(this.#list)) {
      const run = await this.open(id);
      const { status, title, tasks } = run.view();
      if (status !== "done") lines.push(`id: ${id}\n${title}\n${tasks[0]?.question ?? `It has stopped (${status}).`}`);
      await run.close();
    }
    return [{ label: "Your unfinished children, each with its question", text: lines.join("\n\n") }];
  }
}

function refuseEndlessNesting({ run, tasks }: RunState, prompt: string, token: string): void {
  if (run.depth >= MAX_DEPTH) {
    throw new DeputantError(
      "too-deep",
      `Refused: you are at depth ${run.depth}, the deepest that delegation goes. Do this work yourself, or end with a question for your caller.`,
    );
  }
  const words = (text: string): string => text.trim().split(/\s+/).join(" ");
  // The token is only in the prompt as the agent received it.
  if (prompt.includes(token) || tasks.flatMap(partsOf).some(({ text }) => words(text) === words(prompt))) {
    throw new DeputantError(
      "same-prompt",
      "Refused: this is your own prompt, unchanged. Do the job yourself, or delegate one smaller part of it with a prompt of its own.",
    );
  }
}
