// What an engine and a worker say to each other.
//
// A job is one ref on the git remote and one standalone activity in Temporal. The engine pushes a `Request` to the ref
// and starts the activity with an `Order`, which only names that commit. The worker sends a `Heartbeat` each second, and
// replaces the request with its `Reply`. It can do so only while the ref still holds the request, so an engine that
// deletes the ref has withdrawn the job.
import { createRequire } from "node:module";
import type { Job } from "deputant/internal";
import { z } from "zod";

export const VERSION: string = createRequire(import.meta.url)("../package.json").version;

/** Jobs are only understood by their own version, so each version has its own queues. */
export const QUEUES = {
  turns: `deputant-${VERSION}-turns`,
  checks: `deputant-${VERSION}-checks`,
  own: (worker: string): string => `deputant-${worker}`,
  /** Every worker of every version polls it, and nothing is sent to it. Its pollers are the list of workers. */
  everyone: "deputant-workers",
};

export const WORKER_NAME = /^\w[\w.-]{0,62}$/;

/** A worker's identity in Temporal. The key tells two machines of one name apart. */
export function identityOf(name: string, key: string): string {
  return `${name}/${key}/${VERSION}`;
}

export function readIdentity(identity: string): { name: string; version: string } {
  const [name = "", , version = ""] = identity.split("/").map((part) => part.replace(/[^\w.+-]/g, "?").slice(0, 63));
  return { name, version };
}

export function refOf(run: string, name: string): string {
  return `refs/deputant/${run}/${name}`;
}

/** These become folders and refs. */
const word = z.string().regex(/^[\w-]{1,100}$/);
const objectId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

export const runSchema = z.object({ project: word, run: word });
export type RunName = z.infer<typeof runSchema>;

export const orderSchema = runSchema.extend({
  name: word,
  request: objectId,
  isTurn: z.boolean(),
  /** The turn goes on in the session and the workspace that this worker holds. */
  continues: z.boolean(),
  /** The engine wants only what the job has come to so far. */
  stop: z.boolean(),
  timeoutMs: z.number(),
});
export type Order = z.infer<typeof orderSchema>;

export const releaseSchema = runSchema.extend({ workspace: z.string(), session: word.optional() });

/** The activities. Each but `job` goes to a worker's own queue. */
export interface Activities {
  job(order: Order): Promise<void>;
  release(workspace: z.infer<typeof releaseSchema>): Promise<void>;
  forget(run: RunName): Promise<void>;
  ping(): Promise<void>;
}

const count = z.number().nonnegative();
const usage = z.object({ input: count, output: count, cacheRead: count, cacheWrite: count, cost: count.optional() });
const notices = z.array(z.object({ text: z.string(), warning: z.boolean().optional() }));

export const heartbeatSchema = z.object({
  /** Differs in each one. */
  at: z.number(),
  usage: usage.optional(),
  notices,
  /** The last lines of the turn's transcript, shortened. */
  lines: z.array(z.string()),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

/** Text by its path in the run's folder. */
export type Files = Record<string, string>;

/** What all of a run's jobs need. It is the first parent of each request. */
export interface Start {
  /** In base64, by name. */
  documents: Record<string, string>;
  /** What workspaces see of the person's refs, and a pack of the tags among them, in base64. */
  visible: { refs: Record<string, string> };
  tags: string;
  excludes: string;
  attributes: string;
}

export interface Request {
  job: Job;
  /** What the run's settings call the job's agent. */
  agentName?: string;
  /** The trees of the commits that the job names, and what earlier checks found out about them. */
  trees: string[];
  files: Files;
}

/**
 * A worker takes a job as its engine wrote it, but for the fields that it uses outside the sandbox: in git's arguments
 * and in paths. The caller's own folder is on another machine, so no job may ask for it.
 */
export function readRequest(text: string): Request {
  const request: Request = JSON.parse(text, (field, value) => {
    const isId = ["base", "commit", "tree", "from", "to"].includes(field) && typeof value === "string";
    if (isId && !objectId.safeParse(value).success) throw new Error(`The job's "${field}" is no id of git's.`);
    return value;
  });
  if (!remoteJobSchema.safeParse(request.job).success) throw new Error("This is no job for another machine.");
  return request;
}

const remoteJobSchema = z.union([
  z.object({ kind: z.enum(["check", "proof"]), commit: objectId }),
  z.object({
    kind: z.literal("turn"),
    key: z.int(),
    session: z.object({ id: word }).optional(),
    place: z.object({ kind: z.enum(["empty", "read", "review", "build"]) }),
  }),
]);

export const replySchema = z.object({
  result: z.unknown().optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  /** The worker is shutting down. It has stopped the job, and takes no other. */
  leaving: z.boolean(),
  agent: z.object({ capabilities: z.record(z.string(), z.boolean()), notice: z.string().optional() }).optional(),
  notices,
  files: z.record(z.string(), z.string()),
});
export type Reply = z.infer<typeof replySchema>;

const text = z.string();

/** A turn's result without what the engine knows by itself: its agent, its base, and its tree, which the commit holds. */
export const turnSchema = z
  .object({
    end: z.discriminatedUnion("kind", [
      z.object({ kind: z.enum(["finished", "stopped"]), text }),
      z.object({ kind: z.literal("failed"), text, message: text }),
      z.object({
        kind: z.literal("refused"),
        cause: z.enum(["rate-limit", "usage-limit", "overloaded", "login", "cannot-start"]),
        message: text,
        resetsAt: z.number().optional(),
      }),
    ]),
    stall: text.optional(),
    session: z.object({ id: word, place: text, handle: text.optional() }),
    resumable: z.boolean(),
    usage: usage.optional(),
    cwd: text,
    work: z
      .literal("lost")
      .or(
        z.object({
          snapshot: z.object({ problems: z.array(text), refused: z.boolean().optional(), message: text.optional() }),
        }),
      )
      .optional(),
  })
  .nullable();
