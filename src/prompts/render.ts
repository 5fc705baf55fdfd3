import { readFileSync } from "node:fs";
import Mustache from "mustache";
import { DeputantError, messageOf } from "../errors.ts";
import { assetPath } from "../files.ts";
import { fenceFor } from "../text.ts";
import type { Role } from "../vocabulary.ts";
import type { Assignment } from "./assignment.ts";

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
  const { role, followUp, inputs } = assignment;
  const view = {
    ...assignment,
    returns: { [RETURNS[role] ?? "verdict"]: true },
    mayAsk: role === "delegate" || role === "planner" || role === "reviewer",
    inputs: inputs.map(({ label, text }) => ({ label, fenced: fence(text) })),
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

function fence(text: string): string {
  const marks = fenceFor(text, 4);
  return `${marks}\n${text.trimEnd()}\n${marks}`;
}

function template(name: string): string {
  const text = templates.get(name) ?? readFileSync(assetPath(`prompts/${name}.md`), "utf8");
  templates.set(name, text);
  return text;
}
