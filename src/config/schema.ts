import { z } from "zod";
import { EFFORTS } from "../vocabulary.ts";

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|s|min|m|h) ?/gi;
/** A Node timer overflows at about 596 hours. */
const LONGEST = 500 * 3_600_000;
const DURATION = "must be a time with a unit, such as 90s, 30m or 2h (at most 500h)";

export const duration = z
  .string(DURATION)
  .refine((text) => text.replace(PART, "") === "" && toMs(text) >= 1 && toMs(text) <= LONGEST, DURATION);
const whole = (least: number): z.ZodInt => {
  const message = `must be a whole number, ${least} or more`;
  return z.int(message).min(least, message);
};
const text = z.string("must be text").trim().min(1, "must not be empty");
const command = z.string("must be text").trim();
const LIST = "must be a list of strings";
const list = z.array(text, LIST);
const flag = z.boolean("must be true or false");
/** The roles that `roles` can name. The builder and the reviewers as a group have settings of their own. */
const SINGLE_ROLES = [
  "spec",
  "quality",
  "final",
  "compliance",
  "coordinator",
  "sequencer",
  "planner",
  "delegate",
] as const;

/** `builder` also stands for the delegate, and `reviewer` for every review. */
const ROLES_AND_GROUPS = ["builder", "reviewer", ...SINGLE_ROLES] as const;

const GATE = 'must be an object such as {"name": "lint", "command": "npm run lint"}';
const gate = z
  .strictObject(
    {
      name: text.regex(/^\p{L}[\p{L}\p{N}_.:-]{0,39}$/u, "must be one short word, such as lint"),
      command: text.optional().describe("A command that must pass."),
      specialist: text.optional().describe("A specialist whose review must pass."),
    },
    GATE,
  )
  .refine(({ command, specialist }) => !command !== !specialist, 'must have either "command" or "specialist"');

const LEVEL = `must be one of ${EFFORTS.join(", ")}`;
const level = z.enum(EFFORTS, LEVEL);

const server = z.strictObject(
  {
    type: z
      .literal("stdio", 'must be "stdio": a server has to be a command, so that it runs in the sandbox')
      .optional(),
    command: text,
    args: z.array(z.string(), LIST).optional(),
    env: z
      .record(z.string().regex(/^\w+$/), z.string(), 'must be an object such as {"MODE": "headless"}')
      .optional()
      .describe("Plain settings. List a secret's variable in sandbox.env."),
  },
  'must be an object such as {"command": "npx", "args": ["@playwright/mcp"]}',
);
const tools = z
  .strictObject(
    {
      mcpServers: z.record(
        z.string().regex(/^(?!deputant$)[a-z][\w-]{0,29}$/i),
        server,
        "must name each server with one short word, other than deputant",
      ),
      skills: z
        .array(text.regex(/^~?\//, "must be a path that starts with / or ~/"), LIST)
        .describe("Folders that hold a SKILL.md, or skills."),
    },
    'must be an object such as {"skills": ["~/.claude/skills"]}',
  )
  .partial();

/** The one schema for `deputant.json`, the user's file, flags and the library's options. */
export const optionsSchema = z
  .strictObject({
    $schema: z.string(),
    agent: text.describe("The agent for every role, such as claude:sonnet."),
    builder: text.describe("The agent that builds."),
    reviewer: text.describe("The agent for every review."),
    roles: z
      .partialRecord(z.enum(SINGLE_ROLES), text, 'must be an object such as {"final": "claude:opus"}')
      .describe("An agent for single roles."),
    agents: z
      .record(z.string(), text, 'must be an object such as {"strong": "claude:opus"}')
      .describe("Named agents, for a task's Agent: field."),
    fallback: text.describe("The agent that takes over while a provider is paused."),
    escalate: text.describe("The agent that replaces a builder which does not get its task through."),
    effort: z
      .union(
        [level, z.partialRecord(z.enum([...ROLES_AND_GROUPS, "escalate"]), level)],
        `${LEVEL}, or give those to roles, as in {"builder": "low", "reviewer": "high"}`,
      )
      .describe("The reasoning effort of every role, or of single roles."),
    gates: z.array(gate, "must be a list of gates").describe("More gates for every task."),
    tools: z
      .partialRecord(z.enum(ROLES_AND_GROUPS), tools, 'must be an object such as {"reviewer": {"mcpServers": {}}}')
      .describe("MCP servers and skills by role. Only in the user's file."),
    test: command.describe("The test command. Detected by default; empty to run none."),
    setup: command.describe("The set-up command. Detected by default; empty to run none."),
    jobs: whole(1).describe("Agents at work at once."),
    serial: flag.describe("Allow no overlap at all."),
    lookahead: flag.describe("Build on a task while it is tested and reviewed."),
    batch: flag.describe("Let neighbouring tiny tasks share a builder and their reviews."),
    checkpoint: whole(1).describe("Wait for the person after this many tasks."),
    allowRed: flag.describe("Start although the tests fail on the base."),
    knownFailures: flag.describe("Go on from tests that fail on the base, and block only on new failures."),
    partialUndo: flag.describe("Let a delegate work in a folder too large for undo to copy. Only in the user's file."),
    lang: z.enum(["en", "ja"], "must be en or ja").describe("The language of reports."),
    maxRounds: whole(0).describe("Fix rounds per task. A replacement builder takes over after three."),
    maxFinalRounds: whole(1).describe("Rounds of the final review."),
    maxTokens: whole(1).describe("Tokens per task, cache reads included."),
    maxToolCalls: whole(1).describe("Tool calls per turn."),
    maxCost: z.number("must be an amount in USD").positive("must be above 0").describe("USD per run."),
    maxTime: duration.describe("Running time per run."),
    turnTimeout: duration.describe("Time per turn."),
    silenceTimeout: duration.describe("Silence per turn, with no command running."),
    commandTimeout: duration.describe("Time per set-up or test command."),
    temporal: command
      .regex(/^(([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?)?$/i, "must be a host and a port, such as localhost:7233")
      .describe("The Temporal server through which jobs go to workers; empty for none. Only in the user's file."),
    gitRemote: text
      .refine((remote) => !remote.startsWith("-"), "must be a remote's name, address or path")
      .refine(
        (remote) => !/^(https?:\/\/[^/]*|\w+:\/\/[^/]*:[^/]*)@/i.test(remote),
        "must hold no login, since a run stores it. Leave that to git's credential helper",
      )
      .describe("The git remote through which code goes to workers. Only in the user's file."),
    workerTimeout: duration
      .refine((time) => toMs(time) >= 5000, "must be 5s or more")
      .describe("How long a worker may be silent before its task goes to another."),
    sandbox: z
      .strictObject(
        {
          enabled: flag.describe("False runs agents and tests unconfined."),
          hosts: list.describe("More hosts to allow."),
          readable: list.describe("More paths to read."),
          writable: list.describe("More paths to write."),
          env: z
            .array(text.regex(/^[^=$]*$/, "must be a variable's name alone, such as DATABASE_URL"), LIST)
            .describe("Names of variables to pass on."),
          files: list.describe("Untracked files to copy into workspaces, such as .env."),
        },
        'must be an object such as {"hosts": ["example.com"]} or {"enabled": false}',
      )
      .partial()
      .describe("Only in the user's file."),
    notify: text.describe(
      "A command that gets an event as JSON when a run needs a person or ends. Only in the user's file.",
    ),
  })
  .partial();

export type Options = z.infer<typeof optionsSchema>;

export type Tools = z.infer<typeof tools>;

export function toMs(time: string): number {
  let ms = 0;
  for (const [, amount, unit = ""] of time.matchAll(PART)) ms += Number(amount) * (UNITS[unit.toLowerCase()] ?? 0);
  return Math.round(ms);
}
