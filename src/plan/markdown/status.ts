// Progress that is written in words or emoji: in a `Status:` line, a table's cell, a record or a heading.
import type { Line } from "./lines.ts";
import { boxOf, type Mark } from "./syntax.ts";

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
export const STATUS_LINE =
  /^([\s>#*_-]{0,8}(?:status|estado|statut|статус|상태|[状狀][態态]|ステータス|\p{L}{1,12} ?\(status\))[*_]{0,2}:[*_]{0,2}\s*)(.+)/iu;
/** A tick or a strike leads the title, or a tick ends it. In the middle, a tick is part of what it says. */
const DONE_SIGN = new RegExp(
  String.raw`^\P{L}*(?:\p{L}+ ?\d\P{L}*)?(?:[✅✓✔☑]|~~)|[✅✓✔☑]\P{L}*(?:$|\(|${FINISHED})`,
  "iu",
);
const DONE_REMARK = new RegExp(String.raw`(?:[([【]|\s[—–-] )\**(?:${FINISHED})\**(?:$|[)\]】]|,? [(\d—–-])`, "i");
const SOME_DONE = new RegExp(`${TICK.source}|(?<![a-z未])(?:${FINISHED})(?![a-z])`, "iu");
/** Where these words stand elsewhere in a heading, they may name a feature: "Hide completed rows". */
const DONE_HEADING = /^#+ \W*(?:(?:Tasks )?Completed|Implemented|Done\W*$|已完成)|\b(?:DONE|COMPLETED?)\W*(?:$|\()/;
/** A ticked box, or a cell that holds a word for done. */
const RECORD = new RegExp(String.raw`\B\[x\]|\|[^|\w]*(?:${FINISHED})[\s*]*\|`, "iu");
const ENDED = `${FINISHED}|landed|resolved|superseded|archived|obsolete|abandoned|cancell?ed|skipped`;
/** Words for ended work: after a task's number or a label, said of the work, or alone. Or a note on progress, or on its file. */
const REMARK = new RegExp(
  [
    String.raw`(?:^(?!#).*\b(?:phase|task|step|stage|milestone)s? ?\d|^\W*(?:\w+ )?(?:state|status|progress)\W*:).{0,60}\b(?:${ENDED})\b`,
    String.raw`\b(?:plan|document|phases?|tasks?|steps?|work|implementation|all)\b(?: (?:is|are|was|were|has|have|been|now|already|fully|below|above))* (?:${ENDED})\b(?! \p{L}+s\b)`,
    String.raw`(?:^\P{L}*|[([—–] ?)(?:${ENDED})(?:[*_]*(?:$|[:.,)\]])| (?:on|in|by|for) | \d)`,
    String.raw`\b(?:progress|status)\b.{0,40}\.md\b|已(?:全部)?完成|完了済|実装済|완료됨`,
  ].join("|"),
  "iu",
);
/** A later note on where things stand: "Status update:", "Update (2026-03-01):". */
const UPDATE =
  /^[\s>#*_]*(?:(?:status|progress) (?:update|note|as of)|(?:update|status|progress|note|[状狀][態态])\W{1,4}20\d\d-)/i;
/** A tick in a cell, or a heading of work that is under way. */
const HINT = /\|[\s*]*[✅✓✔☑]|^#.*\b(?:in progress\W*$|phase.*current\))/iu;
const CONDITION =
  /\b(?:when|once|after|until|if|before|unless|requires?|depends|must|should|can|be|not|mark\w*|ensure|verify)\b/i;
/** What a whole plan is called before its work starts. */
const NOT_BEGUN = /^\W*(?:draft|propos|approved|accepted|planning|design|active|awaiting|待|草案|提案)/i;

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

/**
 * How a line speaks of finished work. A title or a status claims it; a box, a cell or "(done)" records it; a sentence
 * remarks on it; a bare tick, which may be decoration, hints at it. Only a status known to mean "open" is no sign.
 */
export function signOf(line: Line, inCriteria: boolean): "claim" | "record" | "remark" | "hint" | undefined {
  const { text } = line;
  const status = STATUS_LINE.exec(text)?.[2];
  if (status) {
    const open = STATE.exec(status)?.groups?.open ?? (NO_TICK.test(status) || NOT_BEGUN.test(status));
    if (!open && SOME_DONE.test(status) && !PARTLY.test(status)) return "claim";
    return (open && !SOME_DONE.test(status)) || /^\W*\d{3}/.test(status) ? undefined : "remark";
  }
  const box = boxOf(line);
  if (box && !box.done && saysDone(box.text.replace(/^✅/u, ""))) return "claim";
  if (text.startsWith("#") && (saysDone(text.replace(/^[#\s*]*[✅✓✔☑]/u, "")) || DONE_HEADING.test(text))) {
    return "claim";
  }
  const prose = text.replace(/`[^`]*`|"[^"]*"/g, "code");
  if (RECORD.test(prose) || saysDone(prose.replace(/[✅✓✔☑]/gu, ""))) return "record";
  if (inCriteria) return undefined;
  if (UPDATE.test(prose) || (REMARK.test(prose) && !CONDITION.test(prose))) return "remark";
  return saysDone(prose) || HINT.test(prose) ? "hint" : undefined;
}
