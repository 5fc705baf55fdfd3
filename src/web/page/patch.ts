// A patch as numbered lines.
import type { StructuredPatch } from "diff";

export interface Line {
  kind: "added" | "removed" | "same" | "hunk";
  /** With its sign. */
  text: string;
  old?: number;
  now?: number;
}

export function linesOf({ hunks }: StructuredPatch): Line[] {
  return hunks.flatMap(({ oldStart, newStart, lines: texts }, index): Line[] => {
    let [old, now] = [oldStart, newStart];
    const numbered = texts.map((text): Line => {
      if (text[0] === "+") return { kind: "added", text, now: now++ };
      if (text[0] === "-") return { kind: "removed", text, old: old++ };
      return text[0] === "\\" ? { kind: "hunk", text } : { kind: "same", text, old: old++, now: now++ };
    });
    return index > 0 ? [{ kind: "hunk", text: " ⋯" }, ...numbered] : numbered;
  });
}

/** Whether the patch has this line of the new file. */
export function hasLine({ hunks }: StructuredPatch, line: number): boolean {
  return hunks.some(({ newStart, newLines }) => line >= newStart && line < newStart + newLines);
}

/** Without git's `a/` or `b/`. */
export function nameOf({ isDelete, oldFileName, newFileName }: StructuredPatch): string {
  return (isDelete ? oldFileName : newFileName)?.slice(2) ?? "";
}

/** Controls and direction overrides could make code read as other code, so they are shown by number. */
export function spelled(text: string): string {
  return text
    .replace(/\r$/, "")
    .replace(/(?!\t)[\p{Cc}\p{Bidi_Control}]/gu, (mark) => `‹U+${mark.charCodeAt(0).toString(16).padStart(4, "0")}›`);
}
