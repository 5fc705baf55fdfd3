import { once } from "node:events";
import { Writable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { setImmediate as afterEarlierUpdates } from "node:timers/promises";
import {
  type ClientConnection,
  client,
  methods,
  ndJsonStream,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type StopReason,
  type ToolKind,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import { messageOf } from "../../../errors.ts";
import type { Exit, Launched } from "../../sandbox/sandbox.ts";
import type { Agent, Turn, TurnEnd } from "../agent.ts";
import { cannotStart, failureOf, type ProviderError, refusalOf, refused } from "../failures.ts";
import { writeInHome } from "../home.ts";
import { returnLogin, withLogin } from "../login.ts";
import { noteOutcome, recoverOutcome, usageSchema } from "../outcome.ts";
import { type Ability, abilitiesOf } from "../turn-setup.ts";
import type { Preset } from "./preset.ts";
import { AcpSession } from "./session.ts";
import { Transcript } from "./transcript.ts";

// Extension notifications for what opencode leaves out of the protocol. assets/opencode-plugin.js sends them.

/** One request to the model has been answered. */
const STEP = "_deputant/step";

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
  const loginFiles = () => Object.entries(preset.loginFiles?.() ?? {});
  const removeLoginFiles = (home: string): void => {
    for (const [path] of loginFiles()) writeInHome(home, path, undefined);
  };
  return {
    capabilities,
    secrets,
    login: loggedIn === undefined ? undefined : async () => ({ found: loggedIn, fix: loginFix }),
    async run(turn) {
      // Started without a login, an agent may begin to sign in and read the protocol as the person's answers.
      if (loggedIn === false) return refused("login", `${preset.name} has no login.`, loginFix);
      for (const [path, text] of loginFiles()) writeInHome(turn.home, path, text);
      const run = () => runTurn(turn, preset).finally(() => removeLoginFiles(turn.home));
      return login ? withLogin(login, turn.home, run) : run();
    },
    recover(turn) {
      if (login) returnLogin(login, turn.home);
      removeLoginFiles(turn.home);
      return recoverOutcome(turn);
    },
  };
}

async function runTurn(turn: Turn, preset: Preset): Promise<TurnEnd> {
  const launched = await turn.launch({ ...(await preset.prepare(turn)), interactive: true, spool: turn.spool });
  const transcript = new Transcript(turn, preset);
  const refusal = new AbortController();
  const connection = connect(launched, turn, preset, transcript, refusal);
  const session = new AcpSession(connection.agent, turn, preset);
  const interruption = AbortSignal.any([turn.signal, refusal.signal]);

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
      // An agent that fails before its first session opens would fail again. If only a resume failed, a fresh agent may
      // work.
      return end.kind === "failed" && !opened && !turn.resume ? cannotStart(end.message) : end;
    }
  }

  try {
    const conversation = converse();
    const cancelled = whenAborted(interruption).then(() => session.cancel(conversation));
    const end = await Promise.race([conversation, cancelled]);
    const { text, usage } = await transcript.close();
    if (turn.signal.aborted) return { kind: "stopped", text };
    if (!end || refusal.signal.aborted) return refusal.signal.reason;
    if (end.kind === "finished") await noteOutcome(turn.spool, { text, usage, handle: session.handle });
    return end;
  } finally {
    // Not every agent exits when its input closes.
    connection.close();
    await launched.stop();
  }
}

/**
 * Some agents wait and try again when their provider refuses. `refusal` is then aborted, with the turn's end as its
 * reason.
 */
function connect(
  launched: Launched,
  turn: Turn,
  preset: Preset,
  transcript: Transcript,
  refusal: AbortController,
): ClientConnection {
  return client({ name: "deputant" })
    .onNotification(methods.client.session.update, ({ params }) => transcript.update(params.update))
    .onRequest(methods.client.session.requestPermission, ({ params }) =>
      answerPermission(params, transcript.kindOf(params.toolCall), turn, preset),
    )
    .onNotification(STEP, usageSchema, ({ params }) => transcript.spend(params))
    .onNotification(PROVIDER_ERROR, providerErrorSchema, ({ params }) => {
      const end = endOfProviderError(params, preset);
      if (end) refusal.abort(end);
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

const AUTH_REQUIRED = -32000;

const EARLY_STOPS: Record<string, string> = {
  max_tokens: "ran out of tokens",
  max_turn_requests: "reached its own limit of requests, or found itself in a loop",
  refusal: "declined to go on",
  cancelled: "cancelled the turn",
};

function endOfStop(reason: StopReason, text: string, { name }: Preset): TurnEnd {
  if (reason === "end_turn") return { kind: "finished", text };
  return { kind: "failed", text, message: `${name} ${EARLY_STOPS[reason] ?? `stopped with ${reason}`}.` };
}

function endOfExit(exit: Exit, text: string, preset: Preset): TurnEnd {
  if (exit.code && exit.code === preset.loginExitCode) {
    return refused("login", `${preset.name} could not log in.`, preset.loginFix);
  }
  return { kind: "failed", text, message: failureOf(preset.name, exit) };
}

/** The protocol has a code for a missing login only. Some agents use the provider's HTTP status as the code. */
function endOfError(error: unknown, text: string, { name, loginFix }: Preset): TurnEnd {
  if (!(error instanceof RequestError)) return { kind: "failed", text, message: `${name}: ${messageOf(error)}` };

  const body = [error.message, error.data && JSON.stringify(error.data)].filter(Boolean).join(" ");
  const message = `${name}: ${body}`;
  return refusalOf({ status: statusOf(error), body }, message, loginFix) ?? { kind: "failed", text, message };
}

/** `undefined` leaves the error to the agent, which may compact its conversation and go on. */
function endOfProviderError(error: ProviderError, { name, loginFix }: Preset): TurnEnd | undefined {
  const { status, body } = error;
  const message = status ? `${name}'s provider answered ${status}: ${body}` : `${name}: ${body}`;
  // With no status, the agent has judged the fault to be a passing one.
  return refusalOf({ ...error, status: status ?? 503 }, message, loginFix);
}

function statusOf({ code, message }: RequestError): number | undefined {
  if (code === AUTH_REQUIRED) return 401;
  // Gemini CLI drops the status of an unknown model, and calls any error without one a 500.
  if (code === 500 && /not found/i.test(message)) return 404;
  return code >= 400 && code < 600 ? code : undefined;
}
