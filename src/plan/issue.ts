// An issue's text is someone else's, and so is a plan that was drafted from it.
import type { TaskFields } from "./plan.ts";

const MARK = /<!-- Drafted from the issue (\S{1,500})\. /;

/** The plan, saying where it came from, so that the file keeps its guard wherever it is run. */
export function withIssueMark(plan: string, issue: string): string {
  const note = "A task that names a command or an agent waits for approval. Delete this line once you have read them.";
  return `<!-- Drafted from the issue ${issue}. ${note} -->\n${plan}`;
}

export function markedIssue(text: string): string | undefined {
  return MARK.exec(text)?.[1];
}

/** Makes a task wait for approval if it names a command for the engine, or an agent. */
export function guarded(fields: TaskFields): TaskFields {
  return fields.verify?.length || fields.agent ? { ...fields, approval: true } : fields;
}
