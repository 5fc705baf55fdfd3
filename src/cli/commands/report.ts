import { writeFile } from "node:fs/promises";
import { type Command, Option } from "commander";
import { DeputantError, messageOf } from "../../errors.ts";
import { openRun, type RunDetails } from "../../index.ts";
import { toHtml } from "../../report/written/html.ts";
import { toMarkdown } from "../../report/written/markdown.ts";
import { fullReport } from "../../report/written/result.ts";
import { type Globals, print, say } from "../output.ts";
import { resultData } from "../result.ts";

interface ReportFlags extends Globals {
  format?: "markdown" | "md" | "json" | "html";
  html?: string | true;
  lang?: RunDetails["lang"];
}

export function addCommands(program: Command): void {
  const formats = ["markdown", "md", "json", "html"];
  program
    .command("report")
    .description("show what landed, the evidence of each gate, the findings and the cost")
    .addOption(new Option("--format <format>", "what to print (default: markdown)").choices(formats))
    .addOption(
      new Option("--html [file]", "write one self-contained page to the file, or print it").conflicts("format"),
    )
    .addOption(new Option("--lang <lang>", "the report's language (default: the run's)").choices(["en", "ja"]))
    .action((_, command: Command) => report(command.optsWithGlobals<ReportFlags>()));
}

async function report({ run, json, format, html, lang }: ReportFlags): Promise<void> {
  const stored = (await openRun(run)).details();
  const details = { ...stored, lang: lang ?? stored.lang };
  const page = (): string => toHtml(fullReport(details), details.lang);
  if (typeof html === "string" && html !== "-") {
    await writeFile(html, page()).catch((error: unknown) => {
      throw new DeputantError("unwritable", `Cannot write the report to ${html}: ${messageOf(error)}`);
    });
    return json ? print({ json }, { path: html }, () => "") : say(`Wrote ${html}.`);
  }
  const wantsPage = html !== undefined || format === "html";
  if (json || format === "json") {
    return print(
      { json: true },
      { ...details, ...resultData(details), html: wantsPage ? page() : undefined },
      () => "",
    );
  }
  print({}, undefined, wantsPage ? page : () => toMarkdown(fullReport(details)));
}
