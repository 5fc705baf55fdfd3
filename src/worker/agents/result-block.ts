// The JSON with which an agent ends its turn.
import { posix } from "node:path";
import { z } from "zod";
import { parseJsonc } from "../../json.ts";
import type { Role } from "../../vocabulary.ts";

// JSON strings hold no real line break, so a fence that is quoted inside a block neither opens nor closes one.
const OPENING = /``` ?json[ \t]*\r?\n/i;
const CLOSING = /```[` \t]{0,20}(?:\r?\n|$)/;

/** The last fenced `json` block whose `turn` is the token, with the text before it. A broken one hides earlier ones. */
export function findBlock(
  text: string,
  token: string,
): { value: Record<string, unknown>; before: string; last: boolean } | undefined {
  if (!text.includes(token)) return undefined;
  const pieces = text.split(OPENING);
  for (let index = pieces.length - 1; index > 0; index--) {
    const piece = pieces[index] ?? "";
    const closing = CLOSING.exec(piece);
    const body = piece.slice(0, closing?.index);
    if (!body.includes(token)) continue;

    const value = parseObject(body);
    if (!value) return undefined;
    if (value.turn !== token) continue;
    const last = index === pieces.length - 1 && piece.slice(body.length + (closing?.[0].length ?? 0)).trim() === "";
    return { value, before: pieces.slice(0, index).join("```json\n"), last };
  }
  return undefined;
}

/** Whether a message that is still arriving already holds its result. Free text has no such sign. */
export function holdsResult({ role, token }: { role: Role; token: string }, text: string): boolean {
  const block = findBlock(text, token);
  return block !== undefined && (role !== "delegate" || block.value.status === "question");
}

/** The files that a builder's message lists as changed. */
export function reportedPaths(text: string, token: string, cwd: string): string[] {
  const report = reportSchema.safeParse(findBlock(text, token)?.value).data;
  return report?.changedFiles.map(({ path }) => inRepository(path, cwd)) ?? [];
}

/** A path as an agent in `cwd` wrote it, from the repository's root. */
export function inRepository(path: string, cwd: string): string {
  const relative = path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path;
  // Models often add the line to the file's name.
  return posix.normalize(relative.replace(/:\d+(?:[-:]\d+)?$/, ""));
}

function parseObject(body: string): Record<string, unknown> | undefined {
  try {
    return z.record(z.string(), z.unknown()).safeParse(parseJsonc(body).value).data;
  } catch {
    // Nested deeply enough to overflow the stack.
    return undefined;
  }
}

// Models vary in what does not matter, so descriptions are read leniently. What a gate turns on is read strictly.
const words = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value)));
const optionalWords = words.transform((text) => text || undefined);
const many = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const oneOf = <const Values extends readonly [string, ...string[]]>(values: Values) =>
  z.string().trim().toLowerCase().pipe(z.enum(values));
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
const line = z.coerce.number().int().positive().optional().catch(undefined);

export const reportSchema = z
  .object({
    status: oneOf(["done", "already_done", "question", "needs", "conflict", "blocked"]),
    summary: words,
    question: optionalWords,
    needs: many(id),
    changedFiles: records("path", { path: words, change: words }),
    planMapping: records("item", { item: words, status: words, reason: optionalWords }),
    testsRun: records("command", { command: words, result: words }),
    deviations: remarks,
    judgmentCalls: remarks,
    openIssues: remarks,
    notesForLaterTasks: remarks,
  })
  .refine(({ status, question, summary }) => status !== "question" || question || summary, "a question needs its text");

export const reviewSchema = z.object({
  verdict: oneOf(["pass", "fail"]),
  summary: optionalWords,
  findings: many(
    z.object({
      id: id
        .transform((text) => text.toUpperCase().replace(/^(?=\d)/, "F"))
        .optional()
        .catch(undefined),
      severity: oneOf(["critical", "important", "minor"]).catch("important"),
      file: optionalWords,
      line,
      message: z.string().trim().min(1),
    }),
  ),
  evidence: records("note", { file: words, line, note: words }),
});

export const answerSchema = z.object({ answer: optionalWords, escalate: optionalWords });

export const orderSchema = z.object({ tasks: z.array(z.object({ id, dependsOn: many(id), files: many(z.string()) })) });
