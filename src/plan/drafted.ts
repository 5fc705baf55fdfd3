// A plan that an agent wrote, from a goal or from a document that the readers could not split.
import { DeputantError } from "../errors.ts";
import { readOutline } from "./dialects/detect.ts";
import { narrow, splitLines } from "./markdown/lines.ts";
import { boxOf, headingOf, numberedOf } from "./markdown/syntax.ts";
import { readPlan } from "./read.ts";

/** The agent has to repeat the document in one message. */
const LONGEST_SOURCE = 100_000;
const LINES_SHOWN = 20;

/** What the planner is asked to do with a document, which it is given as the context. */
export function splitGoal(source: string, name: string, goal = ""): string {
  if (source.length > LONGEST_SOURCE) {
    const message = `${name} has over 100,000 characters, the most that --from takes.\nSplit it into smaller documents.`;
    throw new DeputantError("too-large", message);
  }
  return `Split the document ${name} into tasks. Its text is the context that you were given.

Keep every line of it word for word, its headings too: the plan is refused if one is missing. Move each line into the task that it belongs to. What is not work, such as background, risks and criteria, goes above the first task, under the heading "## Background". Work that the document calls finished becomes a task whose boxes are ticked. Add only headings, fields and boxes, and invent no work.

${goal}`.trim();
}

/** The plan in a planner's message, with a box in every task. Refused if it is invalid, or drops a line of `source`. */
export function acceptDraft(message: string, source: string): string {
  const text = withBoxes(`${withoutChat(message.trim(), source).trim()}\n`);
  readPlan(text, "plan.md");
  const kept = lettersOf(text);
  const dropped = splitLines(source).filter((line) => {
    // A line may get another number or mark, and a table's cells may be set apart.
    const said = boxOf(line)?.text ?? headingOf(line)?.text ?? line.text.replace(/^\s*(?:[-*+]|\d+[.)])\s/, "");
    const rest = (numberedOf(said)?.rest ?? said) + line.raw.slice(line.text.length);
    return rest.split("|").some((part) => !kept.includes(lettersOf(part)));
  });
  if (!dropped.length) return text;
  const shown = dropped.slice(0, LINES_SHOWN).map(({ number, raw }) => `${number}: ${raw.trim().slice(0, 200)}`);
  const count = `${dropped.length} of the document's lines`;
  throw new DeputantError("invalid-plan", `it leaves out or rewords ${count}. Keep them:\n${shown.join("\n")}`);
}

/** A last paragraph that speaks to the reader, and so is no part of the last task. */
const SIGN_OFF =
  /\n\n(?:-{3,}\n\n?)?((?:Let me know|Would you|Shall I|Should I|Want me|Do you want|If you|Happy to|I(?:'ve|'d| have| can| kept)|This plan|The plan)\b[^\n]*(?:\n[^\n#-][^\n]*)*)$/;

/** The plan starts at the first heading, and ends with the fence around it if it has one. No line of `source` is chat. */
function withoutChat(message: string, source: string): string {
  const start = message.search(/^#{1,3} /m);
  const lead = message.slice(0, Math.max(start, 0)).trimEnd();
  const fence = /(?:^|\n)(`{3,})(?:markdown|md)?$/.exec(lead)?.[1];
  if (fence) return message.slice(start, Math.max(start, message.lastIndexOf(`\n${fence}`)));

  const isChat = (text: string): boolean =>
    !text.split("\n").some((line) => lettersOf(line) && lettersOf(source).includes(lettersOf(line)));
  const plan = message.startsWith("# ", start) && isChat(lead) ? message.slice(start) : message;
  return plan.replace(SIGN_OFF, (all, words: string) => (isChat(words) ? "" : all));
}

/** A task without a box could not be ticked, and would be built again by the next run. */
function withBoxes(text: string): string {
  const drafts = readOutline(text, "plan.md")?.drafts ?? [];
  const bare = drafts.filter(({ form, done, ticks }) => form === "section" && !done && !ticks.length);
  const boxes = new Map(bare.map(({ line, title }) => [line, `\n\n- [ ] ${title}`]));
  return splitLines(text)
    .map(({ raw, number }) => raw + (boxes.get(number) ?? ""))
    .join("\n");
}

/** The letters and digits alone, so that markup, letter case and line breaks may differ. */
function lettersOf(text: string): string {
  return narrow(text)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}
