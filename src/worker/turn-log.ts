// What a turn leaves in its folder as it goes, for people to read and for a resume to pick up.

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orUndefined } from "../errors.ts";
import { textIn, writeWhole } from "../files.ts";
import { type RunLayout, TURN_FILES } from "../store/layout.ts";
import type { Session, TurnText, Usage } from "../vocabulary.ts";
import type { AgentEvent, TurnEnd } from "./agents/agent.ts";
import { forgetOutcome } from "./agents/outcome.ts";
import type { WorkBase } from "./jobs.ts";
import { maskSecrets, maskWithin } from "./sandbox/mask.ts";
import type { AbsentSettings } from "./sandbox/trusted-settings.ts";
import type { Stop } from "./watch.ts";

const TRANSCRIPT_BYTES = 8 * 1024 * 1024;
const ENTRY_CHARS = 20_000;

interface TurnRecord extends AbsentSettings {
  session: Omit<Session, "place"> & { cwd: string };
  /** What a builder's workspace stood on. Stored turns have this key, so it keeps its name. */
  footing?: WorkBase;
  usage?: Usage;
  stop?: Stop;
  end?: TurnEnd;
}

export class TurnLog {
  #written = 0;

  constructor(
    readonly folder: string,
    public record: TurnRecord,
    readonly secrets: string[],
  ) {}

  /** `undefined` if the turn's agent was never started. */
  static read(folder: string, secrets: string[]): TurnLog | undefined {
    const text = textIn(join(folder, TURN_FILES.record));
    return text ? new TurnLog(folder, JSON.parse(text), secrets) : undefined;
  }

  begin(prompt: string): void {
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(join(this.folder, TURN_FILES.prompt), prompt);
    this.update({});
  }

  update(change: Partial<TurnRecord>): void {
    // Only these two hold the agent's words. The rest are ids, which masking could break.
    const { stop, end } = change;
    this.record = { ...this.record, ...change, ...maskWithin({ stop, end }, this.secrets) };
    writeWhole(join(this.folder, TURN_FILES.record), JSON.stringify(this.record), { flush: true });
  }

  see(event: AgentEvent): void {
    if (event.type === "session") this.update({ session: { ...this.record.session, handle: event.handle } });
    else if (event.type === "usage") this.#count(event.usage);
    else if (event.type !== "activity" && event.type !== "notice") this.#transcribe(event);
  }

  /** Records how the turn ended. An agent that reported nothing on the way gets its last message as its transcript. */
  finish(end: TurnEnd): void {
    this.update({ end });
    forgetOutcome(this.folder);
    if (this.#written === 0 && "text" in end) {
      this.#transcribe({ type: "text", text: maskSecrets(end.text, this.secrets).slice(-ENTRY_CHARS) });
    }
  }

  /** Writes only a usage that has changed: agents repeat theirs as they stream, and each write waits for the disk. */
  #count(usage: TurnRecord["usage"]): void {
    if (!isDeepStrictEqual(usage, this.record.usage)) this.update({ usage });
  }

  #transcribe(event: AgentEvent): void {
    if (this.#written > TRANSCRIPT_BYTES) return;
    const cut = (_: string, value: unknown): unknown => {
      if (typeof value !== "string") return value;
      const text = maskSecrets(value, this.secrets);
      return text.length > ENTRY_CHARS ? `${text.slice(0, ENTRY_CHARS)}\n[cut]` : text;
    };
    let line = `${JSON.stringify({ ...event, at: Date.now() }, cut)}\n`;
    this.#written += line.length;
    if (this.#written > TRANSCRIPT_BYTES) {
      line += `${JSON.stringify({ type: "text", text: "[The transcript is full.]", at: Date.now() })}\n`;
    }
    appendFileSync(join(this.folder, TURN_FILES.transcript), line);
  }
}

const TAIL_ENTRIES = 10;

export function readTurn(layout: RunLayout, id: number, { tail = false } = {}): TurnText {
  const read = (name: string): string => textIn(join(layout.turn(id), name)) ?? "";
  // What follows the last line break is still being written, or was cut off by a crash.
  const lines = read(TURN_FILES.transcript)
    .split("\n")
    .slice(tail ? -TAIL_ENTRIES - 1 : 0, -1);
  const transcript = lines.flatMap((line) => orUndefined(() => JSON.parse(line)) ?? []);
  return { prompt: tail ? "" : read(TURN_FILES.prompt), transcript };
}
