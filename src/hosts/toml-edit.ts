// Edits that leave every other line of a TOML file alone. They go by table headers, so the caller checks the result.
import { stringify } from "smol-toml";

/** Adds a table at the end. */
export function addToml(text: string, path: string[], value: unknown, eol: string): string {
  const table = stringify(path.reduceRight((inner, name) => ({ [name]: inner }), value));
  return `${text}${text && eol}${`${table.trim()}\n`.replaceAll("\n", eol)}`;
}

/** Removes a table and those below it. Comments after a table's last value belong to what follows. */
export function removeToml(text: string, path: string[]): string {
  const names = path.map((name) => `["']?${name}["']?`).join(String.raw`\s*\.\s*`);
  const header = new RegExp(String.raw`^\s*\[\s*${names}\s*[.\]]`);
  let kept = "";
  const sections = text.split(/^(?=[ \t]*\[)/m);
  for (const [index, section] of sections.entries()) {
    if (!header.test(section)) {
      kept += section;
      continue;
    }
    if (header.test(sections[index + 1] ?? "")) continue;
    const lines = section.split(/(?<=\n)/);
    const trailer = lines.slice(lines.findLastIndex((line) => !/^\s*(#|$)/.test(line)) + 1).join("");
    const last = index === sections.length - 1 && trailer === "";
    kept = kept.replace(last ? /\r?\n$/ : /(?<=\n)\r?\n$/, "") + trailer;
  }
  return kept;
}
