import type { Decision } from "../../core/state.ts";
import type { Role } from "../../vocabulary.ts";

/** All that a prompt says. A follow-up to a session that remembers leaves out what it has been told. */
export interface Assignment {
  role: Role;
  /** Whether the session already holds the role's instructions, the context and the goal. */
  followUp: boolean;
  /** For a gate of the project's own: what its reviewer looks for, in place of the role's instructions. */
  specialist?: { name: string; instructions: string };
  context: string;
  documents: { name: string; path: string }[];
  goal: { heading: string; setting: string; text: string }[];
  /** Allowed paths and tools, the budget, and when to stop. */
  rules: string[];
  decisions: Decision[];
  sections: Section[];
  /** How the project is set up and tested, where the agent can run its code. */
  commands?: string;
  /** Where the whole is reviewed in several parts. */
  part?: { number: number; of: number };
  now: Partial<Record<Situation, boolean>>;
  /** Why the last turn, or the last try at this review, gave no result. */
  failedTurn?: string;
  failedReview?: string;
  /** The coordinator writes instructions for a replacement, rather than an answer. */
  instruct: boolean;
  mayDelegate: boolean;
  japanese: boolean;
  token: string;
}

/** Each has its sentence in the prompt's last section. */
type Situation =
  | "account"
  | "restate"
  | "takeOver"
  | "goOn"
  | "taskEdited"
  | "contextEdited"
  | "moved"
  | "conflicts"
  | "fix"
  | "ruled"
  | "failingTests"
  | "reReview"
  | "openFindings";

/** Text that a prompt quotes. It is data, unless the agent is to `act` on it. */
export interface Section {
  label: string;
  text: string;
  act?: boolean;
  /** It is kept whole however long the prompt is, since it has a limit of its own. */
  uncut?: boolean;
}
