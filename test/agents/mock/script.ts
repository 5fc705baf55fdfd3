/** One request to the model, whatever its wire protocol. */
export interface Conversation {
  model: string;
  /** The system and developer text. */
  system: string;
  /** The text of each user message so far, oldest first. A CLI may add text of its own to these. */
  prompts: string[];
  /** What each tool call since the last prompt returned. Its length is the step that the turn has reached. */
  results: string[];
  /** The names of the tools on offer. */
  tools: string[];
}

export type Failure = "rate-limit" | "usage-limit" | "login" | "overloaded";

/** `path` is absolute. */
export type ToolAction =
  | { write: { path: string; content: string } }
  | { shell: string }
  | { mcp: { server: string; tool: string; input: object } };

/** `fail` answers 429, the provider's usage limit, 401 or 500. */
export type Action = ToolAction | { say: string } | { hang: true } | { fail: Failure };

/** The model. It goes by content, since agents differ in how many requests they make. */
export type Script = (conversation: Conversation) => Action | Promise<Action>;

/** What every answered request costs. `input` excludes the cache's share. */
export const TOKENS = { input: 100, output: 20, cacheRead: 50, cacheWrite: 0 };

/** When a usage limit ends, in seconds since the epoch: a whole minute, about two hours ahead. */
export const RESETS_AT = Math.ceil(Date.now() / 60_000) * 60 + 7200;

/** A script that takes these actions in every turn, one a request, and repeats the last. */
export function steps(...actions: Action[]): Script {
  return ({ results }) => actions[Math.min(results.length, actions.length - 1)];
}
