// Progress that is written in words or emoji: in a `Status:` line, a table's cell, a record or a heading.
import type { Line } from "./lines.ts";
import type { Mark } from "./syntax.ts";

type State = "done" | "open" | "dropped";

const FINISHED = "done|completed?|finished|implemented|shipped|merged|完了|已?完成|완료";
const WORDS: Record<State, string> = {
  done: `${FINISHED}|true|yes`,
  open:
    "to[ _-]?do|open|pending|planned|ready|new|backlog|not[ _-]started|in[ _-]progress|wip|doing|blocked|false|no|" +
    "(?:in[ _-])?review|未着手|未完了|進行中|待办|未开始|未完成|进行中",
  dropped: "cancell?ed|deferred|skipped|dropped",
};
const NAMED = Object.entries(WORDS).map(([state, words]) => `(?<${state}>${words})`);
const STATE = new RegExp(
  String.raw`^(?<sign>(?:\[x\]|[^\p{L}\p{N}]){0,8})(?:(?:${NAMED.join("|")})(?![\p{L}\d])|$)`,
  "iu",
);
const TICK = /[✅✓✔☑]|\[x\]/iu;
const NO_TICK = /^(?:[\s*`⬜☐🔲⏳🚧🔄—–-]|\uFE0F|\[ ?\])*$/u;
const PARTLY = /\b(?:partial\w*|except|but|not|needs|mostly)\b|\d%/i;
const STATUS_LINE =
  /^([\s>*_-]{0,8}(?:status|[状狀][態态]|ステータス|\p{L}{1,12} ?\(status\))[*_]{0,2}:[*_]{0,2}\s*)(.+)/iu;
/** A tick or a strike leads the title, or a tick ends it. In the middle, a tick is part of what it says. */
const DONE_SIGN = new RegExp(
  String.raw`^\P{L}*(?:\p{L}+ ?\d\P{L}*)?(?:[✅✓✔☑]|~~)|[✅✓✔☑]\P{L}*(?:$|\(|${FINISHED})`,
  "iu",
);
const DONE_REMARK = new RegExp(String.raw`(?:[([【]|\s[—–-] )\**(?:${FINISHED})\**(?:$|[)\]】]|,? [(\d—–-])`, "i");
const SOME_DONE = new RegExp(`${TICK.source}|(?<![a-z未])(?:${FINISHED})(?![a-z])`, "iu");
const UNDER_WAY = /\b(?:in progress\W*$|current\))/i;
/** A ticked box, or a cell that holds a tick or a word for done. */
const PROGRESS = new RegExp(String.raw`\B\[x\]|\|[\s*]*(?:[✅✓✔☑]|(?:${FINISHED})[\s*]*\|)`, "iu");
/** Where these words stand elsewhere in a heading, they may name a feature: "Hide completed rows". */
const DONE_HEADING = /^#+ \W*(?:Completed|Implemented|Done\W*$|已完成)|\b(?:DONE|COMPLETED?)\W*(?:$|\()/;

/** What a status says. Undefined where it is neither a known word nor a known sign. */
export function stateOf(status: string): State | undefined {
  const groups = STATE.exec(status)?.groups;
  if (!groups) return TICK.test(status) && !/\p{L}/u.test(status) ? "done" : undefined;
  const ticked = TICK.test(groups.sign ?? "");
  if (groups.dropped) return "dropped";
  if (groups.open) return ticked ? undefined : "open";
  if (groups.done) return PARTLY.test(status) || groups.sign?.includes("[ ]") ? "open" : "done";
  if (ticked) return "done";
  return NO_TICK.test(status) ? "open" : undefined;
}

/** A status that stands at `start` in the plan. Ticking fills its box, or puts `doneWord` in place of its word. */
export function statusMark(status: string, start: number, doneWord = "Done"): Mark | undefined {
  const state = stateOf(status);
  if (!state) return undefined;
  const box = /^\[ ?\](?: (?:done|completed?|完了|已?完成))?$/i.test(status);
  const [word = ""] = STATE.exec(status) ?? [];
  const opening = /^[*_`]*/.exec(status)?.[0].length ?? 0;
  const tick = box
    ? { start: start + 1, end: start + status.indexOf("]"), text: "x" }
    : { start: start + opening, end: start + word.length, text: doneWord };
  return { done: state === "done", dropped: state === "dropped", tick };
}

/** `**Status:** Done`, or `Status: [ ]`. A line that offers a choice is no status. */
export function statusOf(line: Line): Mark | undefined {
  const { 1: label = "", 2: status = "" } = STATUS_LINE.exec(line.text) ?? [];
  return status && !/\].*\[.\]|^\S+ ?[|/] ?[^:]*$/.test(status)
    ? statusMark(status, line.start + label.length)
    : undefined;
}

/** Whether a heading or a list item calls itself done: `Parser ✅`, `Parser (complete)` or `~~Parser~~`. */
export function saysDone(title: string): boolean {
  return (DONE_SIGN.test(title) || DONE_REMARK.test(title)) && !PARTLY.test(title);
}

/** Whether a status line or a heading speaks of finished work, however loosely. It is a reason for doubt, and no mark. */
export function claimsDone({ text }: Line): boolean {
  const status = STATUS_LINE.exec(text)?.[2];
  if (status) return !PARTLY.test(status) && !STATE.exec(status)?.groups?.open && SOME_DONE.test(status);
  // A tick that leads a heading is often only decoration.
  return text.startsWith("#") && (saysDone(text.replace(/^[#\s*]*[✅✓✔☑]/u, "")) || DONE_HEADING.test(text));
}

/** Whether a line shows progress in any way: by a tick, a strike, a remark, a status or a table's cell. */
export function showsProgress({ text }: Line): boolean {
  const status = STATUS_LINE.exec(text)?.[2] ?? "";
  return (
    saysDone(text) || SOME_DONE.test(status) || PROGRESS.test(text) || UNDER_WAY.test(text[0] === "#" ? text : status)
  );
}

/** The text without what ticking changes in a status line. */
export function withoutStatus(line: string): string {
  return line.replace(STATUS_LINE, "$1");
}
