// As much of a diff, or of a file, as a page can take.
import type { Excerpt, Patch } from "./wire.ts";

const FILE_CHARS = 500_000;
const PATCH_CHARS = 2_000_000;
const LINES_AROUND = 5;
const LINE_CHARS = 2000;
/** A line of a file cannot pass for a header, since it starts with its sign. */
const NEXT_FILE = /(?<=\n)(?=diff --git )/;

/**
 * Cuts a diff down to what a page can take. A file that does not fit is left out whole, and only its header is kept.
 */
export async function patchOf(pieces: AsyncIterable<string>): Promise<Patch> {
  const patch: Patch = { text: "", omitted: [] };
  const add = (file: string): void => {
    if (file.length <= FILE_CHARS && patch.text.length + file.length <= PATCH_CHARS) patch.text += file;
    else patch.omitted.push(file.split(/(?<=\n)@@ /, 1)[0] ?? "");
  };
  let open = "";
  for await (const piece of pieces) {
    const files = (open + piece).split(NEXT_FILE);
    open = files.pop() ?? "";
    files.forEach(add);
    // This file will be left out. Keep its header, and its last characters, which may be the start of the next header.
    if (open.length > FILE_CHARS) open = `${open.slice(0, FILE_CHARS - 20)} ${open.slice(-20)}`;
  }
  add(open);
  return patch;
}

export function excerptOf(text: string | undefined, line: number): Excerpt {
  const first = Math.max(1, line - LINES_AROUND);
  const lines = text?.replace(/\n$/, "").split("\n", line + LINES_AROUND) ?? [];
  return { first, lines: lines.slice(first - 1).map((each) => each.slice(0, LINE_CHARS)) };
}
