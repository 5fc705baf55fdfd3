import type { ServerResponse } from "node:http";
import type { Conversation, Failure, TOKENS, ToolAction } from "./script.ts";

/** How to point one real agent at the mock. `url` is the mock's address for this profile, with no `/v1`. */
export interface Profile {
  /** Letters and dashes: it appears in test names and in `url`. */
  name: string;
  spec: string;
  protocol: Protocol;
  /** The user's variables, beside PATH and HOME. */
  env(url: string): Record<string, string>;
  /** Replaces `env` to show a usage limit, for an agent that knows one only on a subscription. */
  subscriber?(url: string): Record<string, string>;
  /** Files in the user's home folder. */
  files?(url: string): Record<string, string>;
  /** The call to the agent's own tool that carries out an action. */
  call(action: ToolAction, conversation: Conversation): ToolCall;
  /** The answer to a request that is no part of the turn, such as one for a title. It costs no tokens. */
  aside?(conversation: Conversation): string | undefined;
  /** It reports no tokens for a turn that is stopped. */
  uncountedWhenStopped?: boolean;
  /** It does not pass on when a usage limit ends. */
  silentOnReset?: boolean;
}

/** `input` is a string for a tool that takes free text. */
export interface ToolCall {
  name: string;
  input: object | string;
  namespace?: string;
}

export interface Reply {
  /** Unique to this reply. */
  id: string;
  content: { text: string } | ToolCall;
  tokens: typeof TOKENS;
}

export interface Request {
  /** With its query, and without the profile's prefix. */
  path: string;
  // biome-ignore lint/suspicious/noExplicitAny: each protocol knows its own JSON.
  body: any;
}

/** One wire format. */
export interface Protocol {
  /** `undefined` for a request that does not ask the model for anything; it gets a 404. */
  read(request: Request): Conversation | undefined;
  reply(response: ServerResponse, reply: Reply, request: Request): void;
  refuse(response: ServerResponse, failure: Failure): void;
}
