import { readFileSync } from "node:fs";
import Mustache from "mustache";
import type { Decision } from "../../core/state.ts";
import { DeputantError, messageOf } from "../../errors.ts";
import { assetPath } from "../../files.ts";
import { fenced } from "../../text.ts";
import type { Role } from "../../vocabulary.ts";

/** All that a prompt says. A follow-up to a session that remembers leaves out what it has been told. */
export interface Assignment {
  role: Role;
  /** Whether the session already holds the role's instructions, the context and the goal. */
  followUp: boolean;
  context: string;
  documents: { name: string; path: string }[];
  goal: { heading: string; setting: string; text: string }[];
  /** Allowed paths and tools, the budget, and when to stop. */
  rules: string[];
  decisions: Decision[];
  /** To be treated as data. */
  sections: Section[];
  now: Partial<
    Record<"account" | "takeOver" | "goOn" | "moved" | "conflicts" | "fix" | "failingTests" | "reReview", boolean>
  >;
  /** Why the last turn, or the last try at this review, gave no result. */
  failedTurn?: string;
  failedReview?: string;
  /** The coordinator writes instructions for a replacement, rather than an answer. */
  instruct: boolean;
  mayDelegate: boolean;
  japanese: boolean;
  token: string;
}

/** Text that a prompt quotes. */
export interface Section {
  label: string;
  text: string;
}

const RETURNS: Partial<Record<Role, "report" | "answer" | "order" | "text">> = {
  builder: "report",
  coordinator: "answer",
  sequencer: "order",
  planner: "text",
  delegate: "text",
};

const templates = new Map<string, string>();

/**
 * What is the same for every task comes first and the token last, so that a provider can cache the start.
 * `override` replaces the role's instructions, never the form of its result.
 */
export function renderPrompt(assignment: Assignment, override?: string): string {
  const { role, followUp, sections } = assignment;
  const view = {
    ...assignment,
    returns: { [RETURNS[role] ?? "verdict"]: true },
    mayAsk: role === "delegate" || role === "planner" || role === "reviewer",
    sections: sections.map(({ label, text }) => ({ label, fenced: fenced(text) })),
  };
  const opening = followUp ? [] : [override ?? template(role), template("parts/result")];
  return [...opening, template("parts/assignment")]
    .map((part) => Mustache.render(part, view, {}, { escape: String }).trim())
    .join("\n\n")
    .concat("\n");
}

export function checkOverride(text: string, path: string): void {
  try {
    Mustache.parse(text);
  } catch (error) {
    throw new DeputantError("bad-prompt", `${path} is not a valid Mustache template: ${messageOf(error)}`);
  }
}

function template(name: string): string {
  const text = templates.get(name) ?? readFileSync(assetPath(`prompts/${name}.md`), "utf8");
  templates.set(name, text);
  return text;
}
