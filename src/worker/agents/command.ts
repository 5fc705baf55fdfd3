import type { Exit, Launched } from "../sandbox/sandbox.ts";
import { readSpool } from "../sandbox/spool.ts";
import type { Agent, AgentContext, Turn, TurnEnd } from "./agent.ts";
import { locateFiles } from "./executable.ts";
import { cannotStart, failureOf } from "./failures.ts";

const KEPT_BYTES = 1024 * 1024;
const LOOK_EVERY_MS = 500;
/** How long a program may take to exit once it has printed its result. */
const GRACE_MS = 3000;
/** The codes with which a shell says that it could not find or run a program. */
const NOT_RUNNABLE = [126, 127];

/** Any program as an agent: the prompt on stdin, the final message on stdout. */
export function commandAgent(text: string, context: AgentContext): Agent {
  return {
    capabilities: {
      resume: false,
      toolAllowList: false,
      usage: false,
      turnLimit: false,
      mcp: false,
    },

    async run(turn) {
      const { command, readable } = await locateFiles(text, turn.cwd, context);
      const launched = await turn.launch({
        argv: ["sh", "-c", command],
        input: turn.prompt,
        spool: turn.spool,
        signal: turn.signal,
        access: { readable, env: { DEPUTANT_TURN: turn.token } },
      });
      const result = await watch(launched, turn);
      const exit = await launched.exited;

      if (result !== undefined) return { kind: "finished", text: result };
      return turn.signal.aborted ? { kind: "stopped", text: exit.stdout } : endOf(exit);
    },

    async recover({ spool, isComplete }) {
      const exit = await readSpool(spool);
      if (exit?.code !== undefined) return endOf(exit);
      return exit && isComplete?.(exit.stdout) ? { kind: "finished", text: exit.stdout } : undefined;
    },
  };
}

/** Follows the output to its end. Returns it as it was when it last held a result, if the program lingered after that. */
async function watch(launched: Launched, turn: Turn): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  let fresh = false;
  let result: string | undefined;
  let grace: NodeJS.Timeout | undefined;
  let stoppedHere = false;

  const looking = setInterval(() => {
    if (!fresh) return;
    fresh = false;
    turn.emit({ type: "activity" });
    const text = Buffer.concat(chunks).toString();
    if (!turn.isComplete(text)) return;
    result = text;
    grace ??= setTimeout(() => {
      stoppedHere = true;
      void launched.stop();
    }, GRACE_MS);
  }, LOOK_EVERY_MS);

  try {
    for await (const chunk of launched.stdout()) {
      fresh = true;
      chunks.push(chunk);
      size += chunk.length;
      while (size - (chunks[0]?.length ?? 0) > KEPT_BYTES) size -= chunks.shift()?.length ?? 0;
    }
    await launched.exited;
  } finally {
    clearInterval(looking);
    clearTimeout(grace);
  }
  return stoppedHere ? result : undefined;
}

function endOf(exit: Exit): TurnEnd {
  if (exit.code === 0) return { kind: "finished", text: exit.stdout };
  const message = failureOf("The command", exit);
  if (!exit.stdout && NOT_RUNNABLE.includes(exit.code ?? 0)) return cannotStart(message);
  return { kind: "failed", text: exit.stdout, message };
}
