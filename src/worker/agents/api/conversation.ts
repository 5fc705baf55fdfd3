import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { type ModelMessage, modelMessageSchema } from "ai";
import { z } from "zod";
import { writeWhole } from "../../../files.ts";
import type { Turn } from "../agent.ts";
import { withoutPreamble } from "../instructions.ts";

const storedSchema = z.object({ system: z.string(), messages: z.array(modelMessageSchema) });

/**
 * A session's messages. They are kept in the latest turn's spool, out of reach of the agent's commands, and the
 * handle is that file. The system prompt stays as it was at the start, which keeps the provider's cache valid.
 */
export class Conversation {
  private constructor(
    readonly handle: string,
    readonly system: string,
    readonly messages: ModelMessage[],
  ) {}

  /** The session so far, followed by this turn's prompt. */
  static async open(turn: Turn, systemPrompt: () => Promise<string>): Promise<Conversation> {
    const { system, messages } = turn.resume
      ? storedSchema.parse(JSON.parse(await readFile(turn.resume, "utf8")))
      : { system: await systemPrompt(), messages: [] };
    const conversation = new Conversation(join(turn.spool, "conversation.json"), system, messages);
    await mkdir(turn.spool, { recursive: true });
    conversation.add({ role: "user", content: turn.resume ? turn.prompt : withoutPreamble(turn) });
    turn.emit({ type: "session", handle: conversation.handle });
    return conversation;
  }

  add(...messages: ModelMessage[]): void {
    this.messages.push(...messages);
    writeWhole(this.handle, JSON.stringify({ system: this.system, messages: this.messages }));
  }
}
