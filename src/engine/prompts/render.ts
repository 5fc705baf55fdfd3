import { readFileSync } from "node:fs";
import Mustache from "mustache";
import { DeputantError, messageOf } from "../../errors.ts";
import { assetPath } from "../../files.ts";
import { fenced } from "../../text.ts";
import type { Role } from "../../vocabulary.ts";
import { placeholder } from "../../worker/jobs.ts";
import { abridge, PROMPT_BYTES } from "./abridge.ts";
import type { Assignment } from "./assignment.ts";

export interface Prompt {
  prompt: string;
  /** Its start, which is the same for every task. */
  preamble: string;
  /** The whole text, where the prompt had to be cut. It is saved where the code under review can read it, so it has no token. */
  unabridged?: string;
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
export function renderPrompt(assignment: Assignment, override?: string): Prompt {
  const whole = render(assignment, override);
  if (Buffer.byteLength(whole.prompt) <= PROMPT_BYTES) return whole;
  const renderCut = (shorter: Assignment): Prompt =>
    render(shorter, override, placeholder("unabridged", assignment.token));
  return {
    ...renderCut(abridge(assignment, (shorter) => Buffer.byteLength(renderCut(shorter).prompt))),
    unabridged: render({ ...assignment, token: "" }, override).prompt,
  };
}

/** `cut` stands for the path of the file that holds the whole text. */
function render(assignment: Assignment, override?: string, cut?: string): Prompt {
  const { role, followUp, specialist, sections, now } = assignment;
  const view = {
    ...assignment,
    returns: { [RETURNS[role] ?? "verdict"]: true },
    mayAsk: role === "delegate" || role === "planner" || (role === "reviewer" && !specialist),
    sections: sections.map(({ label, text, act = false }) => ({ label, act, fenced: fenced(text) })),
    builds: role === "builder",
    cut,
  };
  const instructions = followUp ? [] : [specialist ? template("specialist") : (override ?? template(role))];
  const form = followUp && !now.restate ? [] : [template("parts/result")];
  const fill = (part: string): string => Mustache.render(part, view, {}, { escape: String }).trim();
  const shared = [...instructions, ...form, template("parts/setting")].map(fill).filter(Boolean);
  const preamble = shared.map((part) => `${part}\n\n`).join("");
  return { preamble, prompt: `${preamble}${fill(template("parts/assignment"))}\n` };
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
