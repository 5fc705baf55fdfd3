// A run stores no secret that stands in its plan or its settings. It stores a stand-in, which names the variable, and
// the value is put back only when a command that holds it is about to run.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { Options } from "../../config/schema.ts";
import type { RunState } from "../../core/state.ts";
import { DeputantError, orUndefined } from "../../errors.ts";
import { digestOf } from "../../files.ts";
import { STAND_IN } from "../../text.ts";
import { namedSecrets } from "../../worker/sandbox/mask.ts";

type RunAndSettings = { run: Pick<RunState["run"], "folder">; settings: RunState["settings"] };

export interface StandIns {
  /** A copy of plain data with a stand-in for each secret. */
  hide<T>(data: T): T;
  /** The same for settings. The sandbox's are names and paths, which have to keep working. */
  hideIn<T extends Pick<Options, "sandbox">>(settings: T): T;
  /** A command with the values that its variables have now. Throws where one has none. */
  reveal(command: string): string;
}

/** The start of a secret that a shortened title may show. */
const HARMLESS_CHARS = 5;

/** The secrets in this process's variables, and in the files that the run copies into its workspaces. */
export function secretsOf(state: RunAndSettings): string[] {
  return [...new Set(variablesOf(state).map(([, value]) => value))];
}

export function standInsOf(state: RunAndSettings): StandIns {
  // Without the run's salt, text from a repository cannot pass for a stand-in and so be given a secret.
  const standIn = (source: string, name: string): string =>
    `[masked:${name}:${digestOf(`${state.settings.salt} ${source} ${name}`).slice(0, 8)}]`;
  const secrets = variablesOf(state)
    .map(([name, value, source]) => ({ value, text: standIn(source, name) }))
    .sort((a, b) => b.value.length - a.value.length);
  const sources = ["", ...state.settings.sandbox.files];

  const hideText = (text: string): string =>
    secrets.reduce((hidden, { value, text }) => withoutCutOff(hidden.split(value).join(text), value), text);
  const hide = <T>(data: T): T =>
    JSON.parse(JSON.stringify(data, (_, value) => (typeof value === "string" ? hideText(value) : value)));
  return {
    hide,
    hideIn: (settings) => ({ ...hide(settings), sandbox: settings.sandbox }),
    reveal: (command) =>
      command.replace(STAND_IN, (found) => {
        const [, name = ""] = found.split(":");
        const secret = secrets.find(({ text }) => text === found);
        if (secret || !sources.some((source) => standIn(source, name) === found)) return secret?.value ?? found;
        throw new DeputantError(
          "missing-secret",
          `A command of this run needs the value of ${name}, which is not stored since it is a secret.\nSet ${name} again, then: deputant resume`,
        );
      }),
  };
}

/** `reveal` for another machine's run. It gets only the secrets that this machine's owner passes to commands anyway. */
export function revealPassedOn(state: RunAndSettings, command: string): string {
  return command.replace(STAND_IN, (found) => {
    const [, wanted] = found.split(":");
    const passed = variablesOf(state).filter(([name, , file]) => file || state.settings.sandbox.env.includes(name));
    const [, value] = passed.find(([name]) => name === wanted) ?? [];
    if (value) return value;
    throw new DeputantError(
      "missing-secret",
      `A command of this run needs the value of ${wanted}, and secrets are not sent to workers.\nSet ${wanted} on the worker, and list it in sandbox.env there.`,
    );
  });
}

/** Each secret's name and value, and its file. That is empty for a variable of this process. */
function variablesOf({ run, settings }: RunAndSettings): [name: string, value: string, source: string][] {
  return ["", ...settings.sandbox.files].flatMap((source) => {
    // A folder, or a file that is not there, holds no variables.
    const env = source ? orUndefined(() => parseEnv(readFileSync(join(run.folder, source), "utf8"))) : process.env;
    return namedSecrets({ ...env }).map(([name, value]): [string, string, string] => [name, value, source]);
  });
}

/** A title may have been shortened in the middle of a secret. */
function withoutCutOff(text: string, secret: string): string {
  if (!text.endsWith("…")) return text;
  const start = text.indexOf(secret.slice(0, HARMLESS_CHARS + 1), text.length - secret.length - 1);
  return start >= 0 && secret.startsWith(text.slice(start, -1)) ? `${text.slice(0, start)}…` : text;
}
