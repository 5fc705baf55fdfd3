// GitHub is reached only through its CLI, with the person's own login.
import { execa } from "execa";
import { z } from "zod";
import { DeputantError } from "../../errors.ts";

/** The exit code that gh documents for a command that needs a login. */
const NEEDS_LOGIN = 4;
const TIMEOUT_MS = 120_000;

/** Where gh runs, which tells it the repository. */
export interface GhCall {
  cwd: string;
  input?: string;
  signal?: AbortSignal;
}

/** Resolves to gh's output. Where it fails, the error's message starts with `failure`. */
export async function gh(args: string[], failure: string, call: GhCall): Promise<string> {
  const { failed, stdout, stderr } = await tryGh(args, call);
  if (failed) throw ghFailure(failure, stderr);
  return stdout;
}

export async function ghJson<T>(schema: z.ZodType<T>, args: string[], failure: string, call: GhCall): Promise<T> {
  const output = await gh(args, failure, call);
  try {
    return schema.parse(JSON.parse(output));
  } catch (error) {
    throw ghFailure(
      failure,
      `Its answer is not as expected. ${error instanceof z.ZodError ? z.prettifyError(error) : ""}`,
    );
  }
}

/** Like `gh`, for commands whose failure is an answer. It still throws where gh is missing, logged out or stuck. */
export async function tryGh(
  args: string[],
  { cwd, input = "", signal }: GhCall,
): Promise<{ failed: boolean; stdout: string; stderr: string }> {
  // The last two would put colours and a terminal's layout into output that is parsed.
  const env = {
    GH_PROMPT_DISABLED: "1",
    GH_NO_UPDATE_NOTIFIER: "1",
    NO_COLOR: "1",
    CLICOLOR_FORCE: undefined,
    GH_FORCE_TTY: undefined,
  };
  const result = await execa("gh", args, { cwd, input, env, reject: false, timeout: TIMEOUT_MS, cancelSignal: signal });
  if (result.code === "ENOENT") {
    throw new DeputantError(
      "no-gh",
      "Issues and pull requests need the GitHub CLI, gh, which is not on the PATH.\nInstall it: https://cli.github.com",
    );
  }
  if (result.exitCode === NEEDS_LOGIN) throw new DeputantError("gh-login", "gh is not logged in.\nRun: gh auth login");
  if (result.timedOut || result.isCanceled) throw ghFailure("gh was stopped before GitHub had answered", "Try again.");
  return result;
}

export function ghFailure(what: string, output: string): DeputantError {
  const advice = /\bHTTP 401\b/.test(output) ? "\nLog in again: gh auth login" : "";
  return new DeputantError("gh-failed", `${what}:\n${output}${advice}`);
}

const issueSchema = z.object({ number: z.number(), title: z.string(), body: z.string(), url: z.string() });

/** `issue` is a number in this folder's repository, or an address. */
export function readIssue(issue: string, call: GhCall): Promise<z.infer<typeof issueSchema>> {
  const args = ["issue", "view", "--json", "number,title,body,url", "--", issue];
  return ghJson(issueSchema, args, `gh cannot read the issue ${issue}`, call);
}

/** GitHub's Markdown without its HTML comments. The page hides them, so nobody who read it there has seen them. */
export function visibleText(markdown: string): string {
  return markdown.replaceAll("\r\n", "\n").replace(/(^```.*?^```|`[^`\n]*`)|<!--.*?-->|^<!--.*/gms, "$1");
}
