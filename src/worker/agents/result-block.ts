// The JSON with which an agent ends its turn.
import { posix } from "node:path";
import { z } from "zod";
import type { Role } from "../../vocabulary.ts";
import { findResult } from "./find-result.ts";

/** Models often add the line to the file's name. */
const LINE_IN_NAME = /(?::|#L)(\d+)(?:[-–:,]L?\d+)*$/;

/**
 * Whether a message that is still arriving already holds its result. A delegate's is free text, so only its question
 * counts.
 */
export function holdsResult({ role, token }: { role: Role; token: string }, text: string): boolean {
  const block = findResult(text, token);
  return block !== undefined && (role !== "delegate" || block.value.status === "question");
}

/** The files that a builder's message lists as changed. */
export function reportedPaths(text: string, token: string, cwd: string): string[] {
  const report = reportSchema.safeParse(findResult(text, token)?.value).data;
  return report?.changedFiles.map(({ path }) => inRepository(path, cwd)) ?? [];
}

/** A path as an agent in `cwd` wrote it, from the repository's root. */
export function inRepository(path: string, cwd: string): string {
  const relative = path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path;
  return posix.normalize(relative.replace(LINE_IN_NAME, ""));
}

// Models vary in how they write descriptions, so those are read leniently. What decides a gate is read strictly.
const words = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value)));
const optionalWords = words.transform((text) => text || undefined);
/** A field that was only filled in, as with "N/A", answers nothing. */
const reason = words.transform((text) =>
  /^(n\/?a|none|null|false|not applicable|)$/i.test(text.replace(/[.…-]/g, "").trim()) ? undefined : text,
);
const many = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => [value ?? []].flat().filter((each) => each !== ""), z.array(item));
/** One of the keys, or a word that plainly means it. */
const oneOf = <Value extends string>(synonyms: Record<Value, string[]>) => {
  const values = Object.keys(synonyms) as Value[];
  return z
    .string()
    .transform((text) => text.trim().toLowerCase().replace(/[ -]/g, "_"))
    .transform((word) => values.find((value) => synonyms[value].includes(word)) ?? word)
    .pipe(z.enum(values));
};
const remarks = z
  .unknown()
  .optional()
  .transform((value) =>
    [value ?? []]
      .flat()
      .map((each) => words.parse(each))
      .filter(Boolean),
  );
/** A list of records, in which a bare string stands for a record with only its first field. */
const records = <Shape extends z.ZodRawShape>(first: keyof Shape, shape: Shape) =>
  many(z.preprocess((item) => (typeof item === "string" ? { [first]: item } : item), z.object(shape)));
const id = z.union([z.string(), z.number()]).transform((value) => String(value).trim());
const findingId = id.transform((text) => text.toUpperCase().replace(/^(?=\d)/, "F"));
/** A range stands for its first line. */
const line = words.transform((text) => Number(/\d+/.exec(text)?.[0]) || undefined);
/** A remark about a place. One that is only text may start with its file. */
const cited = <Shape extends z.ZodRawShape>(field: "message" | "note", shape: Shape) =>
  z.preprocess((item) => {
    const parsed = z.record(z.string(), z.unknown()).safeParse(item).data;
    const said = parsed ?? { [field]: item, file: /^`?([\w./-]+\.\w+:\d+)/.exec(String(item))?.[1] };
    const file = said.file ?? said.path;
    return {
      ...said,
      file,
      line: said.line ?? said.lines ?? LINE_IN_NAME.exec(String(file))?.[1],
      [field]: said[field] ?? said.description ?? said.issue,
    };
  }, z.object(shape));

export const reportSchema = z
  .object({
    status: oneOf({
      done: ["complete", "completed"],
      already_done: [],
      question: [],
      needs: [],
      conflict: [],
      blocked: [],
    }),
    summary: words,
    question: optionalWords,
    needs: many(id),
    changedFiles: records("path", { path: words, change: words }),
    planMapping: records("item", { item: words, status: words, reason: optionalWords }),
    testsRun: records("command", { command: words, result: words }),
    // The other lists of a report say `path` and `reason`, so those words count here too.
    changedTests: records("file", { file: words, path: words, why: reason, reason }).transform((all) =>
      all.flatMap((each) => {
        const [file, why] = [each.file || each.path, each.why ?? each.reason];
        return file && why ? { file, why } : [];
      }),
    ),
    whyUnproven: reason,
    deviations: remarks,
    judgmentCalls: remarks,
    openIssues: remarks,
    notesForLaterTasks: remarks,
  })
  .refine(({ status, question, summary }) => status !== "question" || question || summary, "a question needs its text");

export const reviewSchema = z.object({
  verdict: oneOf({ pass: ["passed", "approve", "approved"], fail: ["failed", "reject", "rejected"] }),
  summary: optionalWords,
  findings: many(
    cited("message", {
      id: findingId.optional().catch(undefined),
      severity: oneOf({
        critical: ["blocker"],
        important: [],
        minor: ["nit", "nitpick", "low", "trivial", "suggestion", "info", "note", "style"],
      }).catch("important"),
      file: optionalWords,
      line,
      message: z.string().trim().min(1),
    }),
  ),
  closed: many(z.union([findingId, z.object({ id: findingId }).transform((finding) => finding.id)])),
  evidence: many(cited("note", { file: words, line, note: words })),
});

export const answerSchema = z.object({ answer: optionalWords, escalate: optionalWords });

export const orderSchema = z.object({
  tasks: z.array(z.object({ id, dependsOn: many(id), files: many(z.string()) })),
  contradictions: records("question", { question: words, tasks: many(id) }).catch([]),
});
