import type { Access, Command } from "../../sandbox/sandbox.ts";
import { readSpool } from "../../sandbox/spool.ts";
import type { AgentEvent, Turn, TurnEnd } from "../agent.ts";
import { cannotStart, exitedByItself, failureOf } from "../failures.ts";
import { jsonLines } from "./lines.ts";

/** How long a CLI may take to save its session and exit once it has reported the end of the turn. */
const GRACE_MS = 3000;
const ACTIVITY_EVERY_MS = 1000;

/** Turns one CLI's JSON events into the turn's events and its end. */
export interface Decoder {
  /** Ignores what it does not know. Returns true for the event that ends the turn. */
  read(event: unknown): boolean | Promise<boolean>;
  /** Called once the process is gone. `undefined` if the CLI never reported the end of the turn. */
  conclude(stderr?: string): Promise<TurnEnd | undefined>;
  /** The latest message. */
  readonly text: string;
}

/** Takes a turn with a CLI that prints JSON lines. Its exit code decides nothing, since some exit 0 when stopped. */
export async function streamTurn(
  name: string,
  turn: Turn,
  command: { argv: Command["argv"]; access: Access; input: string },
  decoder: Decoder,
): Promise<TurnEnd> {
  const launched = await turn.launch({ ...command, spool: turn.spool, signal: turn.signal });
  let grace: NodeJS.Timeout | undefined;
  let lastActivity = 0;
  try {
    for await (const event of jsonLines(launched.stdout())) {
      if (grace) continue;
      if (Date.now() - lastActivity >= ACTIVITY_EVERY_MS) {
        lastActivity = Date.now();
        turn.emit({ type: "activity" });
      }
      if (await decoder.read(event)) grace = setTimeout(launched.stop, GRACE_MS);
    }
  } finally {
    clearTimeout(grace);
    await launched.stop();
  }

  const exit = await launched.exited;
  const end = await decoder.conclude(exit.stderr);
  if (end?.kind === "finished") return end;
  if (turn.signal.aborted) return { kind: "stopped", text: decoder.text };
  if (!end) {
    const message = failureOf(name, exit);
    // A CLI that exits before its first event would do so again. If only a resume failed, a fresh agent may work.
    const neverSpoke = lastActivity === 0 && !turn.resume && exitedByItself(exit);
    return neverSpoke ? cannotStart(message) : { kind: "failed", text: decoder.text, message };
  }
  return end.kind === "stopped" ? end : { ...end, message: [end.message, ...exit.denials].join("\n") };
}

/** How a turn ended, from the end of its stream as the spool kept it. */
export async function replayTurn(
  turn: Pick<Turn, "spool" | "emit">,
  decoderFor: (emit: Turn["emit"]) => Decoder,
): Promise<TurnEnd | undefined> {
  const latest = new Map<string, AgentEvent>();
  const decoder = decoderFor((event) => latest.set(event.type, event));
  const stdout = (await readSpool(turn.spool))?.stdout ?? "";
  for await (const event of jsonLines([Buffer.from(stdout)])) if (await decoder.read(event)) break;
  const end = await decoder.conclude();
  // Only a finished turn is taken. A CLI may report being stopped as a failure, and a provider's refusal may be over by
  // now.
  if (end?.kind !== "finished") return undefined;

  // The other events were logged as they happened, so only the last session and usage are passed on.
  for (const event of latest.values()) if (event.type === "session" || event.type === "usage") turn.emit(event);
  return end;
}
