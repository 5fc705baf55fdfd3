// The commands that only read.

import { writeFile } from "node:fs/promises";
import { Option } from "commander";
import { DeputantError, messageOf } from "../../errors.ts";
import { listRuns, openRun, type Run, type RunDetails, type RunEvent, type RunView } from "../../index.ts";
import { oneLine } from "../../text.ts";
import { type Line, narrator } from "../../views/narrate.ts";
import { progressOf } from "../../views/standing.ts";
import { taskTable } from "../../views/summary.ts";
import { toHtml } from "../../views/written/html.ts";
import { toMarkdown } from "../../views/written/markdown.ts";
import { fullReport } from "../../views/written/result.ts";
import type { CliCommand } from "../command.ts";
import { formatLine, printSummary, resultData, watch } from "../follow.ts";
import { type Globals, print, printJson, printStream, printText, say } from "../output.ts";

interface ReportFlags extends Globals {
  format?: "markdown" | "md" | "json" | "html";
  html?: string | true;
  lang?: RunDetails["lang"];
}

type Row = Pick<RunView, "id" | "recipe" | "status" | "standing" | "title" | "branch" | "startedAt"> &
  ReturnType<typeof progressOf>;

export function addLookCommands(program: CliCommand): void {
  const globals = (): Globals => program.opts();

  program
    .command("list")
    .description("list this project's runs, newest first")
    .examples("--all")
    .takesNoRun()
    .option("--all", "those of every project")
    .action(async ({ all }: { all?: boolean }) => {
      const runs = (await listRuns({ all })).flatMap(rowOf);
      const lines = runs.map(
        ({ id, standing, landed, total, title }) =>
          `${id.padEnd(21)}  ${standing.padEnd(9)}  ${`${landed}/${total}`.padEnd(7)}  ${oneLine(title, 60)}`,
      );
      print(globals(), { runs }, () => lines.join("\n") || "No runs yet. To start one: deputant run PLAN");
    });

  program
    .command("status")
    .description("show where a run and its tasks stand")
    .examples("--watch", "--run ID --json")
    .option("-w, --watch", "keep showing it until it stops; Ctrl-C leaves it running")
    .action(async (options: { watch?: boolean }) => {
      const run = await openRun(globals().run);
      if (options.watch) await watch(run, globals());
      const view = run.view();
      const lead = globals().json ? "" : `${view.id}  ${oneLine(view.title, 100)}\n${taskTable(view)}\n\n`;
      await printSummary(run, view, globals(), lead);
    });

  program
    .command("logs")
    .description("show what has happened in a run; for one task, also what its agents said and did")
    .examples("--follow", "2")
    .argument("[task]", "a task's id")
    .option("-f, --follow", "keep printing until the run stops")
    .action(async (task: string | undefined, { follow = false }: { follow?: boolean }) => {
      await printLogs(await openRun(globals().run), task, follow, globals());
    });

  program
    .command("diff")
    .description("show what has landed, or one task's change, landed or not")
    .examples("", "2")
    .argument("[task]", "a task's id")
    .action(async (task?: string) => {
      const pieces = (await openRun(globals().run)).streamDiff(task);
      await printStream(globals(), "diff", pieces);
    });

  const formats = ["markdown", "md", "json", "html"];
  program
    .command("report")
    .description("show what landed, the evidence of each gate, the findings and the cost")
    .examples("> report.md", "--html report.html")
    .addOption(new Option("--format <format>", "what to print (default: markdown)").choices(formats))
    .addOption(
      new Option("--html [file]", "write one self-contained page to the file, or print it").conflicts("format"),
    )
    .addOption(new Option("--lang <lang>", "the report's language (default: the run's)").choices(["en", "ja"]))
    .handle(report);
}

function rowOf(run: Run): Row[] {
  try {
    const { id, recipe, status, standing, title, branch, startedAt, tasks } = run.view();
    return [{ id, recipe, status, standing, title, branch, startedAt, ...progressOf({ tasks }) }];
  } catch (error) {
    // One journal that cannot be read must not hide the others.
    say(messageOf(error));
    return [];
  } finally {
    run.close();
  }
}

async function printLogs(run: Run, wanted: string | undefined, follow: boolean, globals: Globals): Promise<void> {
  const { tasks, startedAt } = run.view();
  const found = tasks.find(({ id }) => id.toLowerCase() === wanted?.toLowerCase());
  if (wanted !== undefined && !found) {
    throw new DeputantError("bad-request", `The run has no task ${wanted}.\nTo see its tasks: deputant status`);
  }
  const task = found && (found.with ?? found.id);

  const narrate = narrator();
  const steps = new Set<number>();
  const all: Line[] = [];
  for await (const event of run.events({ follow })) {
    const lines = narrate(event).filter((line) => task === undefined || line.task === task);
    if (task !== undefined && event.type === "step-started" && "task" in event.step && event.step.task === task) {
      steps.add(event.id);
    }
    if (event.type === "step-ended" && steps.has(event.id)) lines.unshift(...outputOf(run, event));
    if (globals.json) all.push(...lines);
    else for (const line of lines) printText(formatLine(line, startedAt));
  }
  if (globals.json) printJson({ id: run.id, lines: all });
}

/** What a step's agent said and did, or what its commands printed, indented to stand below the run's own lines. */
function outputOf(run: Run, { id, at, outcome }: RunEvent & { type: "step-ended" }): Line[] {
  const said = run.turn(id).transcript.flatMap((entry) => {
    if (entry.type === "tool-end") return [];
    return { at: entry.at, text: entry.type === "text" ? entry.text : `> ${entry.name} ${oneLine(entry.input, 200)}` };
  });
  const printed = outcome.kind === "check" ? outcome.check.runs.map(({ output }) => ({ at, text: output })) : [];
  return [...said, ...printed].map((line) => ({
    ...line,
    text: `  ${line.text.trim().replaceAll("\n", "\n           ")}`,
  }));
}

async function report({ run, json, format, html, lang }: ReportFlags): Promise<void> {
  const stored = (await openRun(run)).details();
  const details = { ...stored, lang: lang ?? stored.lang };
  const page = (): string => toHtml(fullReport(details), details.lang);
  if (typeof html === "string" && html !== "-") {
    await writeFile(html, page()).catch((error: unknown) => {
      throw new DeputantError("unwritable", `Cannot write the report to ${html}: ${messageOf(error)}`);
    });
    return json ? printJson({ path: html }) : say(`Wrote ${html}.`);
  }
  const wantsPage = html !== undefined || format === "html";
  if (json || format === "json") {
    return printJson({ ...details, ...resultData(details), html: wantsPage ? page() : undefined });
  }
  printText(wantsPage ? page() : toMarkdown(fullReport(details)));
}
