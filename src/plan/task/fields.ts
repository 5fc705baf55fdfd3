import { planError } from "../outline.ts";
import type { TaskFields } from "../plan.ts";
import { codeSpans, type Labelled, valuesOf } from "./labels.ts";

const AMOUNT = /(\$\s?)?(\d+(?:[,_]\d{3})*(?:\.\d+)?)\s?(?:(k|m|thousand|million)\s?(?=tok))?([a-z]*)/g;
const FILLER = /^(?:[\s.<≤=]|max(?:imum)?|at most|up to|no more than|under|about|total|calls?)*$/;
const SCALES: Record<string, number> = { k: 1e3, m: 1e6, thousand: 1e3, million: 1e6 };
const MILLISECONDS: Record<string, number> = { s: 1e3, m: 6e4, h: 36e5 };

const PROGRAMS =
  "npm|npx|pnpm|yarn|bunx?|deno|node|tsc|tsx|vitest|jest|eslint|biome|python3?|pytest|uv|poetry|tox|ruff|mypy|cargo|" +
  "golangci-lint|mvn|gradle|dotnet|bundle|rake|rspec|ruby|php|phpunit|composer|mix|flutter|dart|ctest|cmake|bazel|" +
  "bash|sh|git|grep|rg|cmp|shellcheck|curl|jq|ls|cat";
const PROGRAM = new RegExp(
  `^(?:${PROGRAMS}|go (?:test|vet|build|run)|swift (?:test|build)|(?:test|diff) -\\w+|\\./\\S+)(?:\\s|$)`,
);
/** Also English words, so they count only as code or with at most one argument. */
const WORD_PROGRAM = /^(?:make|just|task|test|diff|echo|exit|true|false)(?:\s|$)/;
const PROSE =
  /\s(?:the|is|are|should|and|that|with|works?|pass(?:es)?|succeeds|returns|shows|prints|fails?|sure|then|to)(?:\s|$)|\s[(—–→]|\w\.$|[^ -~]/;
const AROUND_COMMANDS =
  /^(?:[\s,;.&()—–→:-]|\b(?:run|and|then|all|both|must|should|pass(?:es)?|succeeds?|is|are|green|clean|exits 0|tests?)\b)*$/i;

const NEVER_ENDS = /^(?:npm|pnpm|yarn|bun) (?:run )?(?:dev|start|serve|watch)(?:\s|$)|\s--watch(?:\s|$)/;
const RED_STEP = /\b(?:verify|see|watch|confirm|check)\b.{0,24}\bfails?\W{0,4}$|\(red\)/i;
const EXPECTS_FAILURE = /^\W*(?:expect\w*\W+(?:(?:it|to|the|tests?)\s){0,3}|(?:it |this )?(?:should|must) )fail/i;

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

/** The commands of a `Verify:` field. The engine runs them as a gate, so prose and what is meant to fail yield none. */
function gateCommands({ written, before, after }: Labelled): string[] {
  if (RED_STEP.test(before) || EXPECTS_FAILURE.test(after)) return [];
  return written.flatMap(commandsIn).filter((command) => !NEVER_ENDS.test(command));
}

function commandsIn(value: string): string[] {
  const spans = codeSpans(value);
  if (!spans.length) {
    const unquoted = value.replace(/"[^"]*"|'[^']*'/g, "Q");
    const known = PROGRAM.test(value) || (WORD_PROGRAM.test(value) && value.split(" ").length <= 2);
    return known && !PROSE.test(unquoted) ? [value] : [];
  }
  const around = value.replace(/`[^`]+`/g, "");
  if (!AROUND_COMMANDS.test(around)) return [];
  const alone = spans.length === 1 && /^\.?$/.test(around);
  const isCommand = (span: string) =>
    !/<[\w -]+>|\.\.\.\s|…/.test(span.replace("./...", "")) &&
    (PROGRAM.test(span) ||
      WORD_PROGRAM.test(span) ||
      (alone && /^(?:[![] |[A-Z_]+=\S+ |[a-z][\w./-]* [^=(])/.test(span)));
  return spans.every(isCommand) ? spans : [];
}
