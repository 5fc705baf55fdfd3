// One tiny real task, which shows that an agent can log in, run a command, edit, report and continue its session.

import { randomUUID } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../errors.ts";
import { addUsage, NO_USAGE, tokensOf, type Usage } from "../../vocabulary.ts";
import { launcherFor } from "../run-agent.ts";
import { maskSecrets } from "../sandbox/mask.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Agent, Turn, TurnEnd } from "./agent.ts";
import { readInHome } from "./home.ts";

export const TRIAL_LIMITS = { minutes: 5, tokens: 300_000 };

export interface TrialResult {
  /** What it was seen to do, in order. */
  passed: string[];
  /** Why it got no further. */
  problem?: string;
  usage?: Usage;
}

/** `folder` is empty, and the caller removes it. */
export async function tryAgent(
  agent: Agent,
  sandbox: Sandbox,
  folder: string,
  signal?: AbortSignal,
): Promise<TrialResult> {
  const session = new TrialSession(agent, sandbox, folder, signal);
  const passed: string[] = [];
  const problem = await findProblem(session, passed).catch(messageOf);
  const explained = problem && [problem, ...session.denials].join("\n");
  return { passed, problem: explained && maskSecrets(explained, agent.secrets ?? []), usage: session.usage };
}

async function findProblem(session: TrialSession, passed: string[]): Promise<string | undefined> {
  const { cwd, agent } = session;
  const word = `word-${randomUUID().slice(0, 8)}`;
  await mkdir(cwd);
  await writeFile(join(cwd, "word.sh"), `echo ${word} | tee ran.txt\n`);
  await writeFile(join(cwd, "answer.txt"), "unknown\n");

  const first = await session.take(
    "Run `sh word.sh`. Then edit answer.txt so that it holds the word that was printed.",
  );
  if (first.problem) return first.problem;
  const said = `It said: ${first.text.trim().slice(-500)}`;
  if (!readInHome(cwd, "ran.txt")?.includes(word)) return `It did not run the command that it was given. ${said}`;
  passed.push("a command");
  if (!readInHome(cwd, "answer.txt")?.includes(word)) return `It did not edit the file that it was given. ${said}`;
  passed.push("an edit");
  if (!first.hasResult) return `It did not end with the result that it was asked for. ${said}`;
  passed.push("a result");

  if (!agent.capabilities.resume || !session.handle) return undefined;
  for (const name of ["word.sh", "ran.txt", "answer.txt"]) await rm(join(cwd, name), { force: true });
  const second = await session.take("Use no tool. Which word did the script print? Give it as your summary.");
  if (second.problem) return `Its session did not continue. ${second.problem}`;
  if (!second.text.includes(word)) return "Its session continued without what had been said before.";
  passed.push("a resume");
  return undefined;
}

/** An agent's turns in one folder, within the trial's limits. */
class TrialSession {
  readonly cwd: string;
  readonly denials = new Set<string>();
  handle: string | undefined;
  usage: Usage | undefined;
  private readonly id = randomUUID();
  private readonly overspent = new AbortController();
  /** A field, since Node 20 collects a timeout that only `AbortSignal.any` refers to, and it then never fires. */
  private readonly timeout = AbortSignal.timeout(TRIAL_LIMITS.minutes * 60_000);
  private readonly signal: AbortSignal;

  constructor(
    readonly agent: Agent,
    private readonly sandbox: Sandbox,
    private readonly folder: string,
    signal: AbortSignal | undefined,
  ) {
    this.cwd = join(folder, "work");
    this.signal = AbortSignal.any([this.timeout, this.overspent.signal, ...(signal ? [signal] : [])]);
  }

  async take(task: string): Promise<{ text: string; hasResult: boolean; problem?: string }> {
    const token = randomUUID();
    const result = JSON.stringify({ turn: token, status: "done", summary: "One line." });
    const prompt = `This is a test of your set-up. ${task}\n\nEnd your reply with this block:\n\n\`\`\`json\n${result}\n\`\`\`\n`;
    const { agent, cwd, sandbox, signal, id: session } = this;
    const place = { cwd, home: join(this.folder, "home"), readOnly: false, signal };
    const env = { DEPUTANT_ROLE: "builder", DEPUTANT_TASK: "1", DEPUTANT_SESSION: session, DEPUTANT_TURN: token };
    const { launch, close } = launcherFor({ sandbox, secrets: [] }, agent, place, [{ env }]);
    const before = this.usage ?? NO_USAGE;
    const turn: Turn = {
      ...place,
      role: "builder",
      task: "1",
      session,
      resume: this.handle,
      token,
      prompt,
      spool: join(this.folder, token),
      confined: sandbox.confined,
      launch,
      isComplete: (text) => text.includes(token),
      emit: (event) => {
        if (event.type === "session") this.handle = event.handle;
        if (event.type !== "usage") return;
        this.usage = addUsage(before, event.usage);
        if (tokensOf(this.usage) > TRIAL_LIMITS.tokens) this.overspent.abort();
      },
    };
    await mkdir(turn.spool);
    const end = await agent.run(turn);
    for (const denial of await close()) this.denials.add(denial);
    const text = end.kind === "finished" ? end.text : "";
    return { text, hasResult: turn.isComplete(text), problem: problemOf(end) };
  }
}

function problemOf(end: TurnEnd): string | undefined {
  if (end.kind === "finished") return undefined;
  if (end.kind !== "stopped") return end.message;
  return `It was stopped: by you, after ${TRIAL_LIMITS.minutes} minutes, or at ${TRIAL_LIMITS.tokens} tokens.`;
}
