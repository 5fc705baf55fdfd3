// Tells from their words whether two remarks about one place agree. It errs towards keeping both.

type Relation = "same" | "opposed" | "related" | "unrelated";

const FILLER = new Set(
  "a an the is are was be been it its this that these to of in on at for from by with and or so as into here there should must can could does do has have".split(
    " ",
  ),
);
const NEGATION = /\b(?:not|no|never|without|missing|lacks?|cannot)\b|n['’]t\b|ない|ません|不要/g;
const OPPOSITES: [RegExp, RegExp][] = [
  [/^(?:add|keep|introduce)\b|追加|残す/, /^(?:remove|delete|drop)\b|削除/],
  [/\benable\b/, /\bdisable\b/],
  [/\b(?:increase|raise|too (?:low|small|short))\b/, /\b(?:decrease|reduce|lower|too (?:high|large|long))\b/],
  [/\b(?:safe|secure)\b/, /\b(?:unsafe|insecure|vulnerable)\b/],
];
const ALL_CLEAR =
  /\b(?:safe(?:ly)?|secure|fine|ok|okay|sound|correct(?:ly)?|no (?:issue|problem|concern)s?)\b|問題(?:は)?(?:な|あり)|安全/i;

export function compareRemarks(first: string, second: string): Relation {
  const [a, b] = [first.toLowerCase(), second.toLowerCase()];
  const [ours, theirs] = [termsOf(a), termsOf(b)];
  const shared = [...ours].filter((term) => theirs.has(term)).length;
  if (shared === 0) return a === b ? "same" : "unrelated";

  const likeness = shared / (ours.size + theirs.size - shared);
  const takesSide = (one: RegExp, other: RegExp): boolean =>
    one.test(a) && !other.test(a) && other.test(b) && !one.test(b);
  if (OPPOSITES.some(([yes, no]) => takesSide(yes, no) || takesSide(no, yes))) return "opposed";
  const denies = (text: string): boolean => text.search(NEGATION) >= 0;
  if (denies(a) !== denies(b)) return likeness >= 0.75 ? "opposed" : "related";
  return likeness >= 0.5 ? "same" : "related";
}

/** Whether a note on a line that another agent faults speaks against that fault. */
export function clears(note: string, fault: string): boolean {
  return ALL_CLEAR.test(note) || compareRemarks(note, fault) !== "unrelated";
}

/** Word stems, and pairs of characters for scripts that have no spaces. */
function termsOf(text: string): Set<string> {
  const words = text.replace(NEGATION, " ").match(/[a-z\d]+|[^\P{L}a-z]+/gu) ?? [];
  return new Set(
    words.flatMap((word) => {
      if (/^[a-z\d]/.test(word)) return FILLER.has(word) ? [] : word.replace(/(?<=...)(?:ing|ion|e[sd]?|s)$/, "");
      return [...word].slice(1).map((_, index) => word.slice(index, index + 2));
    }),
  );
}
