import { once } from "node:events";
import { Writable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { setImmediate as afterEarlierUpdates } from "node:timers/promises";
import {
  type ClientConnection,
  client,
  methods,
  ndJsonStream,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type ToolKind,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Launched } from "../../sandbox/sandbox.ts";
import { type Ability, abilitiesOf } from "../abilities.ts";
import type { Agent, Turn, TurnEnd } from "../agent.ts";
import { cannotStart } from "../failures.ts";
import { returnLogin, withLogin } from "../login.ts";
import { noteOutcome, recoverOutcome } from "../outcome.ts";
import { endOfError, endOfExit, endOfNoLogin, endOfProviderError, endOfStop } from "./endings.ts";
import type { Preset } from "./preset.ts";
import { Session } from "./session.ts";
import { Transcript } from "./transcript.ts";

// Extension notifications for what opencode leaves out of the protocol. assets/opencode-plugin.js sends them.

/** One request to the model has been answered. */
const STEP = "_deputant/step";
const stepSchema = z.object({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  cacheRead: z.number().nonnegative(),
  cacheWrite: z.number().nonnegative(),
  cost: z.number().positive().optional(),
});

/** What made the agent give up, or wait and try again. A lost connection or a broken stream has no status. */
const PROVIDER_ERROR = "_deputant/provider_error";
const providerErrorSchema = z.object({
  status: z.number().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  body: z.string(),
});

/** An agent that speaks the Agent Client Protocol on stdio. Each turn is one process. */
export function acpAgent(preset: Preset): Agent {
  const { capabilities, login, secrets, loggedIn, loginFix } = preset;
  return {
    capabilities,
    secrets,
    login: loggedIn === undefined ? undefined : async () => ({ found: loggedIn, fix: loginFix }),
    async run(turn) {
      // Started without a login, an agent may begin to sign in and read the protocol as the person's answers.
      if (loggedIn === false) return endOfNoLogin(`${preset.name} has no login.`, preset);
      const run = () => runTurn(turn, preset);
      return login ? withLogin(login, turn.home, run) : run();
    },
    recover(turn) {
      if (login) returnLogin(login, turn.home);
      return recoverOutcome(turn);
    },
  };
}

async function runTurn(turn: Turn, preset: Preset): Promise<TurnEnd> {
  const launched = await turn.launch({ ...(await preset.prepare(turn)), interactive: true, spool: turn.spool });
  const transcript = new Transcript(turn, preset);
  const refused = new AbortController();
  const connection = connect(launched, turn, preset, transcript, refused);
  const session = new Session(connection.agent, turn, preset);
  const interruption = AbortSignal.any([turn.signal, refused.signal]);

  async function converse(): Promise<TurnEnd> {
    let opened = false;
    try {
      await session.open();
      opened = true;
      // The SDK settles a response at once, but takes several ticks to hand over the updates that came before it.
      await afterEarlierUpdates();
      transcript.begin(session);
      const response = await session.prompt(interruption).finally(afterEarlierUpdates);
      transcript.finish(response);
      return endOfStop(response.stopReason, transcript.text, preset);
    } catch (error) {
      const end = connection.signal.aborted
        ? endOfExit(await launched.stop(), transcript.text, preset)
        : endOfError(error, transcript.text, preset);
      // A session that cannot be resumed is one turn's failure, which a fresh agent mends.
      return end.kind === "failed" && !opened && !turn.resume ? cannotStart(end.message) : end;
    }
  }

  try {
    const conversation = converse();
    const cancelled = whenAborted(interruption).then(() => session.cancel(conversation));
    const end = await Promise.race([conversation, cancelled]);
    const { text, usage } = await transcript.close();
    if (turn.signal.aborted) return { kind: "stopped", text };
    if (!end || refused.signal.aborted) return refused.signal.reason;
    if (end.kind === "finished") await noteOutcome(turn.spool, { text, usage, handle: session.handle });
    return end;
  } finally {
    // Not every agent exits when its input closes.
    connection.close();
    await launched.stop();
  }
}

/** `refused` aborts, with the turn's end as its reason, on a refusal that the agent would sit out. */
function connect(
  launched: Launched,
  turn: Turn,
  preset: Preset,
  transcript: Transcript,
  refused: AbortController,
): ClientConnection {
  return client({ name: "deputant" })
    .onNotification(methods.client.session.update, ({ params }) => transcript.update(params.update))
    .onRequest(methods.client.session.requestPermission, ({ params }) =>
      answerPermission(params, transcript.kindOf(params.toolCall), turn, preset),
    )
    .onNotification(STEP, stepSchema, ({ params }) => transcript.spend(params))
    .onNotification(PROVIDER_ERROR, providerErrorSchema, ({ params }) => {
      const end = endOfProviderError(params, preset);
      if (end) refused.abort(end);
    })
    .connect(ndJsonStream(Writable.toWeb(launched.stdin as Writable), ReadableStream.from(launched.stdout())));
}

async function whenAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}

const NEEDS: Partial<Record<ToolKind, Ability>> = {
  read: "read",
  search: "search",
  edit: "edit",
  delete: "edit",
  move: "edit",
  execute: "shell",
  fetch: "web",
};

/** Answers for the person, who is not there. A grant is for one call, since an agent may store a lasting one. */
function answerPermission(
  { options }: RequestPermissionRequest,
  kind: ToolKind,
  turn: Turn,
  preset: Preset,
): RequestPermissionResponse {
  if (turn.signal.aborted) return { outcome: { outcome: "cancelled" } };
  const wanted = mayUse(kind, turn, preset) ? ["allow_once", "allow_always"] : ["reject_once", "reject_always"];
  const [option] = wanted.flatMap((choice) => options.filter((offered) => offered.kind === choice));
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

function mayUse(kind: ToolKind, turn: Turn, preset: Preset): boolean {
  // Another mode could stop the agent from asking at all.
  if (kind === "switch_mode") return false;
  const needed = NEEDS[kind];
  if (needed) return abilitiesOf(turn).includes(needed);
  // A tool of no known kind could do anything, unless the agent has only the tools that this turn gave it.
  return preset.configures || (!turn.readOnly && turn.allowedTools === undefined);
}
