// Tells the person which commands the checks will run, and refuses to start where tests would be missed.

import { loadFiles } from "../../config/load.ts";
import { resolveSettings, type Settings } from "../../config/resolve.ts";
import type { Input } from "../../core/events.ts";
import { DeputantError } from "../../errors.ts";
import { findRepository, resolveCommit } from "../../store/git/repository.ts";
import type { Store } from "../../store/git/store.ts";
import { firstFew, oneLine, shellWord } from "../../text.ts";
import { fromTop, joinCommands, type Survey, surveyTests } from "../../worker/check/detect.ts";
import type { Place } from "../options.ts";

export interface ChosenCommands {
  /** Each as it is run from the repository's top. */
  setup: string[];
  test: string[];
  /** All of it as lines for a person, with the tests that are left out. */
  lines: string[];
  /** Why a run would not start, and what to do. */
  problem?: string;
}

const MOST_SHOWN = 8;
const LEFT_OUT = "Left out:";

/** The commands for the checkout's last commit. Undefined where there is none, or where the settings cannot be read. */
export async function findCommands({ cwd = process.cwd() }: Place = {}): Promise<ChosenCommands | undefined> {
  try {
    const repository = await findRepository(cwd);
    if (!repository) return undefined;
    const { settings } = resolveSettings(await loadFiles(repository.root, process.env), [], process.env);
    const commit = await resolveCommit(repository, "HEAD");
    return await chooseCommands({ path: repository.commonDir, repository }, commit, settings);
  } catch (error) {
    if (error instanceof DeputantError) return undefined;
    throw error;
  }
}

/** The first lines of a run that checks its work. Throws where a language's tests would not run. */
export async function announceCommands(store: Store, base: string, settings: Settings): Promise<Input[]> {
  const { lines, problem } = await chooseCommands(store, base, settings);
  if (problem) throw new DeputantError("tests-not-run", problem);
  return lines.map((text) => ({ type: "notice", text, routine: !text.startsWith(LEFT_OUT) }));
}

async function chooseCommands(store: Store, commit: string, settings: Settings): Promise<ChosenCommands> {
  const survey = await surveyTests(store, commit);
  const commandsOf = (step: "setup" | "test"): string[] => {
    const own = settings[step];
    if (own !== undefined) return own ? [own] : [];
    return [...new Set(survey.suites.flatMap((suite) => (suite[step] ? fromTop(suite.folder, suite[step]) : [])))];
  };
  const [setup, test] = [commandsOf("setup"), commandsOf("test")];
  const isDetected = settings.test === undefined;
  const leftOut = isDetected ? survey.leftOut : [];
  const none = isDetected ? "none found. Name a command with --test." : "none, as asked.";
  const lines = [
    ...(setup.length > 0 ? [`Set-up: ${listed(setup)}`] : []),
    `Tests: ${listed(test) || none}`,
    ...(leftOut.length > 0 ? [`${LEFT_OUT} ${listed(leftOut)}. --test names other commands.`] : []),
  ];
  return { setup, test, lines, problem: isDetected ? problemWith(survey) : undefined };
}

function problemWith({ suites, unrun }: Survey): string | undefined {
  if (unrun.length === 0) return undefined;
  const found = joinCommands(suites, "test");
  const tests = unrun.map(({ language, file }) => `${language} tests, such as ${oneLine(file, 200)}`);
  return [
    `This project has ${tests.join(", and ")}, but no command was found that runs them.`,
    `Name one with --test ${shellWord(found ? `${found} && COMMAND` : "COMMAND")}, or as "test" in deputant.json.`,
    `To go on without those tests, pass --test ${found ? shellWord(found) : '""'}.`,
  ].join("\n");
}

function listed(items: string[]): string {
  const lines = items.map((item) => oneLine(item, 400));
  return firstFew(lines, MOST_SHOWN).join("; ");
}
