import { once } from "node:events";
import { Writable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { setImmediate as afterEarlierUpdates } from "node:timers/promises";
import { type ClientConnection, client, methods, ndJsonStream } from "@agentclientprotocol/sdk/unstable";
import type { Launched } from "../../sandbox/sandbox.ts";
import type { Agent, Turn, TurnEnd } from "../agent.ts";
import { cannotStart } from "../failure.ts";
import { returnLogin, withLogin } from "../login.ts";
import { noteOutcome, recoverOutcome } from "../outcome.ts";
import { endOfError, endOfExit, endOfNoLogin, endOfProviderError, endOfStop } from "./endings.ts";
import { answerPermission } from "./permissions.ts";
import { PROVIDER_ERROR, providerErrorSchema, STEP, stepSchema } from "./plugin-messages.ts";
import type { Preset } from "./preset.ts";
import { Session } from "./session.ts";
import { Transcript } from "./transcript.ts";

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
