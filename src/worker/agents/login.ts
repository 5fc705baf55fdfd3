// Lets an agent use the person's login, and carries a token that it refreshes back to the person's file.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { orUndefined } from "../../errors.ts";
import { digestOf, writeWhole } from "../../files.ts";
import type { TurnEnd } from "./agent.ts";
import { readInHome, writeInHome } from "./home.ts";

/**
 * A JSON login file that the CLI cannot be shown: it holds other logins too, or the CLI saves it only by renaming, which
 * would need the whole folder. The agent gets a copy. Tokens rotate, and a stale one logs its owner out, so each side's
 * changes are carried to the other.
 */
export interface Login {
  /** The user's file. */
  file: string;
  /** Where the agent looks for it, relative to its home. */
  copy: string;
  /** The only top-level key that the agent gets, where the file holds other logins too. */
  key?: string;
}

type Json = Record<string, unknown>;

const SYNC_EVERY_MS = 200;
/** No refresh changes these. With another key or server, the user's own later prompts would go to somebody else. */
const NEVER_ROTATES = /(^|api_?)key$|url$/i;

/** Takes a turn in which the CLI itself reads and refreshes the user's login file. */
export async function withSharedLogin(file: string, run: () => Promise<TurnEnd>): Promise<TurnEnd> {
  const savedAt = () => statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  const before = savedAt();
  const end = await run();
  return afterRotation(end, savedAt() !== before);
}

/** Lends the login for one turn. */
export async function withLogin(login: Login, home: string, run: () => Promise<TurnEnd>): Promise<TurnEnd> {
  const lent = sync(login, home);
  // The last sync, below, reports a fault that lasts.
  const syncing = setInterval(() => orUndefined(() => sync(login, home)), SYNC_EVERY_MS);

  let end: TurnEnd;
  let rotated: boolean;
  try {
    end = await run();
  } finally {
    clearInterval(syncing);
    rotated = returnLogin(login, home) !== lent;
  }
  return afterRotation(end, rotated);
}

/**
 * When two agents refresh a token at once, one is refused. If the login has changed meanwhile, that is no real refusal:
 * the turn is reported as `overloaded`, so that the engine tries it again with the new token.
 */
function afterRotation(end: TurnEnd, rotated: boolean): TurnEnd {
  return end.kind === "refused" && end.cause === "login" && rotated ? { ...end, cause: "overloaded" } : end;
}

/** Saves a token that the agent has refreshed to the user's file, and removes the copy. Also call it after a crash. */
export function returnLogin(login: Login, home: string): string {
  const current = sync(login, home);
  for (const path of [login.copy, digestFileOf(login)]) writeInHome(home, path, undefined);
  return current;
}

/** What the agent would be lent, or `undefined` if the user has no such login. */
export function readLogin(login: Omit<Login, "copy">): Json | undefined {
  return lentPart(login, readOriginal(login));
}

/** The tokens in a login, for masking. */
export function secretsIn(value: unknown, name = ""): string[] {
  if (typeof value === "string") return value && /token|key|^(access|refresh)$/i.test(name) ? [value] : [];
  return isObject(value) ? Object.entries(value).flatMap(([key, inner]) => secretsIn(inner, key)) : [];
}

/**
 * Copies whichever side has changed since the last sync to the other. If both have, the user's wins. Returns a digest
 * of what both then hold.
 */
function sync(login: Login, home: string): string {
  const whole = readOriginal(login);
  const theirs = lentPart(login, whole);
  const agreed = readInHome(home, digestFileOf(login));
  let current = theirs;

  if (fingerprint(theirs) === agreed) {
    const ours = lentPart(login, parse(readInHome(home, login.copy)));
    if (!theirs || fingerprint(ours) === agreed || !isRotation(theirs, ours)) return agreed;
    writeWhole(realpathSync(login.file), JSON.stringify({ ...whole, ...ours }, undefined, 2));
    current = ours;
  } else {
    writeInHome(home, login.copy, theirs && JSON.stringify(theirs));
  }
  writeInHome(home, digestFileOf(login), fingerprint(current));
  return fingerprint(current);
}

/** Every token is still there, and for the same account. A logout or a half-written file never reaches the user. */
function isRotation(before: unknown, after: unknown, name = ""): boolean {
  if (/account_?id/i.test(name)) return before === undefined || before === after;
  if (NEVER_ROTATES.test(name) && !isObject(before)) return (before ?? null) === (after ?? null);
  if (!isObject(before)) return secretsIn(before, name).length === 0 || (typeof after === "string" && after !== "");
  if (!isObject(after)) return secretsIn(before).length === 0;
  return Object.keys({ ...before, ...after }).every((key) => isRotation(before[key], after[key], key));
}

function readOriginal({ file }: Pick<Login, "file">): Json | undefined {
  return parse(orUndefined(() => readFileSync(file, "utf8")));
}

function lentPart({ key }: Pick<Login, "key">, whole: Json | undefined): Json | undefined {
  if (key === undefined) return whole;
  return whole?.[key] ? { [key]: whole[key] } : undefined;
}

function parse(text = ""): Json | undefined {
  const value: unknown = orUndefined(() => JSON.parse(text));
  return isObject(value) ? value : undefined;
}

function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null;
}

function fingerprint(value: Json | undefined): string {
  return digestOf(JSON.stringify(value ?? null));
}

function digestFileOf(login: Login): string {
  return `${login.copy}.lent`;
}
