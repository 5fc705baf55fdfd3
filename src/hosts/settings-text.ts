import { isDeepStrictEqual } from "node:util";
import { parse as parseToml } from "smol-toml";
import { parseJson } from "../config/load.ts";
import { DeputantError, messageOf } from "../errors.ts";
import type { Entry, Host } from "./hosts.ts";
import { addJson, removeJson } from "./json-edit.ts";
import { addToml, removeToml } from "./toml-edit.ts";

const FORMATS = {
  json: { parse: parseJson, add: addJson, remove: removeJson },
  toml: { parse: readToml, add: addToml, remove: removeToml },
};

/** A host's settings, as text. Every edit is read back, and refused unless it changed just what was meant. */
export class SettingsText {
  readonly values: Entry;
  /** The byte-order mark, if the file starts with one. */
  readonly #mark: string;
  readonly #body: string;

  constructor(
    readonly path: string,
    readonly format: Host["format"],
    readonly text: string,
  ) {
    this.#mark = text.startsWith("\ufeff") ? "\ufeff" : "";
    this.#body = text.slice(this.#mark.length);
    this.values = this.#table(structuredClone(FORMATS[format].parse(this.#body, path)) ?? {}, "the file");
  }

  /** The table at a path, if there is one. */
  at(...path: string[]): Entry | undefined {
    let table: Entry | undefined = this.values;
    for (const name of path) table = table?.[name] === undefined ? undefined : this.#table(table[name], `"${name}"`);
    return table;
  }

  /** A copy in which the table at a path is replaced, or removed if `value` is undefined. */
  with(path: [string] | [string, string], value: Entry | undefined): SettingsText {
    if (isDeepStrictEqual(this.at(...path), value)) return this;
    const { add, remove } = FORMATS[this.format];
    const without = remove(this.#body, path);
    const body = value ? add(without, path, value, this.#body.includes("\r\n") ? "\r\n" : "\n") : without;
    try {
      const next = new SettingsText(this.path, this.format, this.#mark + body);
      if (isDeepStrictEqual([next.at(...path), next.#apartFrom(path)], [value, this.#apartFrom(path)])) return next;
    } catch {
      // The file was readable before the edit, so the message below is the true one.
    }
    const form = this.format === "toml" ? `each server as a [${path[0]}.NAME] table` : "each key once";
    throw new DeputantError(
      "bad-host-settings",
      `${this.path}: "${path[0]}" is written in a way that cannot be edited safely.\nWrite ${form}, and try again.`,
    );
  }

  #apartFrom([key, name]: [string] | [string, string]): Entry {
    return { ...this.values, [key]: name && { ...this.at(key), [name]: undefined } };
  }

  #table(value: unknown, what: string): Entry {
    if (isTable(value)) return value;
    throw new DeputantError("bad-host-settings", `${this.path}: ${what} should hold settings by name, and does not.`);
  }
}

export function isTable(value: unknown): value is Entry {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function readToml(text: string, path: string): unknown {
  try {
    return parseToml(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    // The rest of the parser's message quotes the file, which may hold a key.
    const [reason] = messageOf(error).split("\n");
    throw new DeputantError("bad-host-settings", `${path}:${(error as { line?: number }).line}: ${reason}.`);
  }
}
