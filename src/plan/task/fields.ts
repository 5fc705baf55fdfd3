import { planError } from "../outline.ts";
import type { TaskFields } from "../plan.ts";
import { gateCommands } from "./commands.ts";
import { codeSpans, type Labelled, valuesOf } from "./labels.ts";

const AMOUNT = /(\$\s?)?(\d+(?:[,_]\d{3})*(?:\.\d+)?)\s?(?:(k|m|thousand|million)\s?(?=tok))?([a-z]*)/g;
const FILLER = /^(?:[\s.<≤=]|max(?:imum)?|at most|up to|no more than|under|about|total|calls?)*$/;
const SCALES: Record<string, number> = { k: 1e3, m: 1e6, thousand: 1e3, million: 1e6 };
const MILLISECONDS: Record<string, number> = { s: 1e3, m: 6e4, h: 36e5 };

export function readFields(labels: Labelled[], name: string): TaskFields {
  const fields: TaskFields = {};
  for (const field of labels) {
    if (field.step) continue;
    const values = valuesOf(field);
    const text = values.join("; ");
    switch (field.label) {
      case "allowed paths":
      case "allowed tools": {
        const key = field.label === "allowed paths" ? "allowedPaths" : "allowedTools";
        const list = values.flatMap(listIn);
        if (!list.length) {
          throw planError(name, field.line, `"${field.label}" is empty.\nList them, or remove the line.`);
        }
        fields[key] = [...(fields[key] ?? []), ...list];
        break;
      }
      case "budget":
        if (text) fields.budget = readBudget(text);
        break;
      case "stop when":
        if (text) fields.stopWhen = field.written.join("; ");
        break;
      case "verify": {
        const commands = gateCommands(field);
        if (commands.length) fields.verify = [...(fields.verify ?? []), ...commands];
        break;
      }
      case "agent": {
        const agent = /^`?([\w.:/-]+)`?$/.exec(text)?.[1];
        if (agent && agent.toLowerCase() !== "human") fields.agent = agent;
        break;
      }
      case "approval":
        if (!/^\W*(?:$|no\b|not\b|none|false|optional|n\/a)/i.test(text) && /^\S+$|required|needed/i.test(text)) {
          fields.approval = true;
        }
    }
  }
  return fields;
}

/** Commas inside braces or brackets belong to a glob or a tool's pattern. */
function listIn(text: string): string[] {
  const spans = codeSpans(text);
  if (spans.length) return spans;
  const entries = text.match(/(?:\{[^{}]*\}|\([^()]*\)|[^\s,;、])+/g) ?? [];
  return entries.filter((entry) => !/^(?:and|or|only|\(.*\))$/.test(entry));
}

/** Only a clause that is an amount and nothing else sets a limit: "1 second apart" does not. */
function readBudget(text: string): NonNullable<TaskFields["budget"]> {
  const budget: NonNullable<TaskFields["budget"]> = { text };
  const clauses = text
    .toLowerCase()
    .replace(/\([^()]*\)|[`*~]/g, "")
    .split(/[;/]|,(?!\d{3})|\s(?:and|or)\s/);
  const amounts = clauses.filter((clause) => FILLER.test(clause.replace(AMOUNT, ""))).join(";");
  for (const [, dollar, digits = "", scale = "", unit = ""] of amounts.matchAll(AMOUNT)) {
    const amount = Number(digits.replace(/[,_]/g, ""));
    if (dollar || /^(?:usd|dollars?)$/.test(unit)) budget.cost = amount;
    else if (unit.startsWith("tok")) budget.tokens = Math.round(amount * (SCALES[scale] ?? 1));
    else if (/^(?:tool|calls?)$/.test(unit)) budget.toolCalls = amount;
    else if (/^(?:s|m|h|(?:sec|second|min|minute|hr|hour)s?)$/.test(unit)) {
      budget.ms = (budget.ms ?? 0) + amount * (MILLISECONDS[unit.charAt(0)] ?? 0);
    }
  }
  return budget;
}
