// The message of a commit that lands.
import { answersOf, trailersOf } from "../core/answers.ts";
import type { RunState, TaskState } from "../core/state.ts";
import { partsOf } from "../core/tasks.ts";
import { inert, oneLine } from "../text.ts";

/** Its builder's own message, else the task's title. Only the engine writes trailers. */
export function messageFor({ run, source }: RunState, task: TaskState, subject?: string): string {
  const parts = partsOf(task);
  const titles = parts.map(({ title }) => oneLine(source.issue ? withoutCommands(title) : title, 200));
  const byTitle = [
    oneLine(titles.join("; "), 72),
    titles.length > 1 ? titles.map((title) => `- ${title}`).join("\n") : "",
  ];
  const text = subject ?? (cleanMessage(task.candidate?.message ?? "") || byTitle.join("\n\n").trim());
  const passed = run.recipe.gates.flatMap(({ name }) => (task.candidate?.verdicts[name] ? name : [])).join(", ");
  return [
    text || `Task ${oneLine(task.id, 60)}`,
    "",
    `Deputant-Task: ${parts.map(({ id }) => oneLine(id, 60)).join(", ")}`,
    `Deputant-Gates: ${passed || "none, done by a person"}`,
    ...trailersOf(answersOf([task])),
  ].join("\n");
}

/** A line such as `Signed-off-by:` goes wherever it stands, as a squash may make it a trailer. At `---`, git would end the message. */
const MARKED_TRAILER = /^\s*(?:(?!BREAKING-CHANGE)[a-z]+(?:-[a-z]+)+\s*:|---)/i;
/** In the last paragraph, any word before a colon is a trailer's key. */
const TRAILER = /^(?!BREAKING-CHANGE)[\w-]+\s*(?::\s|\s#\d)/;

/** An agent's message without trailers, and without words that a forge would act on. */
export function cleanMessage(message: string): string {
  const [subject = "", ...lines] = inert(message).trim().split("\n");
  const body = lines.filter((line) => !MARKED_TRAILER.test(line)).join("\n");
  const paragraphs = body.split(/\n\s*\n/).map((paragraph) => paragraph.replace(/^\s*\n/, "").trimEnd());
  const isProse = (paragraph: string): boolean =>
    paragraph !== "" && !paragraph.split(/\n(?!\s)/).every((line) => TRAILER.test(line));
  const kept = paragraphs.slice(0, paragraphs.findLastIndex(isProse) + 1);
  const [first = "", ...rest] = withoutCommands([subject, ...kept].join("\n\n")).split("\n");
  if (first.trim() === "" || /^(fixup|squash|amend)!/.test(first)) return "";
  return [oneLine(first, 200), ...rest]
    .join("\n")
    .replace(/\n\s*\n/g, "\n\n")
    .trim();
}

/** The words by which GitHub and GitLab close an issue, and the ways to name one. */
const CLOSES = String.raw`\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)\b`;
const ISSUE = String.raw`(?:(?:[\w.-]+/[\w./-]+)?#\d+|GH-\d+|https?://\S+/(?:issues|pull)/\d+)`;
const ISSUES = String.raw`(?:issues?\s+)?${ISSUE}(?:(?:,? and |, ?| )${ISSUE})*`;
const FORGE_COMMANDS: [RegExp, string][] = [
  // In "fix: #12 crashes", the word is the commit's type.
  [new RegExp(String.raw`^(fix:) +${ISSUES}(?= +\w)`, "i"), "$1"],
  [new RegExp(String.raw`^[ *-]*${CLOSES}:?\s*${ISSUES}\.? *$`, "gim"), ""],
  // Git takes a line that starts with "#" for a comment, and drops it when the commit is reworded.
  [new RegExp(String.raw`^${CLOSES}:?\s*(?=${ISSUES})`, "gim"), "Refs "],
  [new RegExp(String.raw`${CLOSES}:?\s*(?=${ISSUES})`, "gi"), ""],
  [/ *\[(?:skip[ -](?:ci|actions)|(?:ci|actions)[ -]skip|no ci)\]/gi, ""],
];

/** Removes the words that close an issue or skip CI. It repeats, since removing one may join the halves of another. */
function withoutCommands(text: string): string {
  const cleaned = FORGE_COMMANDS.reduce((rest, [pattern, left]) => rest.replace(pattern, left), text);
  return cleaned === text ? text : withoutCommands(cleaned);
}
