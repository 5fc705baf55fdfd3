import { NOUNS } from "../markdown/ids.ts";

/** A task, or a range of them, named in some text. */
export interface Reference {
  on: string;
  through?: string | undefined;
}

export interface Mentions {
  references: Reference[];
  /** The text holds nothing else. */
  only: boolean;
}

const ID = String.raw`(?:[a-z]{1,5}-?)?\d+(?:\.\d+)*[a-z]?`;
const JOINER = /^(?:[\s,;/&+、。.*_`]|\b(?:and|only|both|completed?|done)\b|と|和|及び?|完了|完成)*$/i;

/**
 * Makes a function that finds the tasks that a text names. A bare number counts only where it cannot be anything
 * else: after the word for a task, in a list that began with one, or in a text with no other words.
 */
export function mentionFinder(noun: string | undefined): (text: string) => Mentions {
  const words = noun === "step" || noun === "phase" ? `${NOUNS.task}|${NOUNS[noun]}` : NOUNS.task;
  const name = String.raw`(?:(?:${words})s?\s?#?|(?<!\b(?:pr|issue|request) ?)#)`;
  const range = String.raw`\s?(?:[-–—~〜]|\.{2,3}|to|through|から|至|到)\s?`;
  const pattern = new RegExp(String.raw`(?<![\w.-])(${name})?(${ID})(?:${range}${name}?(${ID}))?(?!\w)`, "gi");
  return (text) => {
    const matches = [...text.matchAll(pattern)];
    const only = matches.length > 0 && JOINER.test(text.replace(pattern, ""));
    const references: Reference[] = [];
    let listEnd: number | undefined;
    for (const { 0: whole, 1: named, 2: on = "", 3: through, index } of matches) {
      const listed = listEnd !== undefined && JOINER.test(text.slice(listEnd, index));
      const counts = only || named || listed || /^[a-z]/i.test(on);
      if (counts) references.push({ on, through });
      listEnd = counts ? index + whole.length : undefined;
    }
    return { references, only };
  };
}
