import { RequestError, type StopReason } from "@agentclientprotocol/sdk/unstable";
import { messageOf } from "../../../errors.ts";
import type { Exit } from "../../sandbox/sandbox.ts";
import type { TurnEnd } from "../agent.ts";
import { failureOf, type ProviderError, refusalOf } from "../failures.ts";
import type { Preset } from "./preset.ts";

const AUTH_REQUIRED = -32000;

const EARLY_STOPS: Record<string, string> = {
  max_tokens: "ran out of tokens",
  max_turn_requests: "reached its own limit of requests, or found itself in a loop",
  refusal: "declined to go on",
  cancelled: "cancelled the turn",
};

export function endOfStop(reason: StopReason, text: string, { name }: Preset): TurnEnd {
  if (reason === "end_turn") return { kind: "finished", text };
  return { kind: "failed", text, message: `${name} ${EARLY_STOPS[reason] ?? `stopped with ${reason}`}.` };
}

export function endOfExit(exit: Exit, text: string, preset: Preset): TurnEnd {
  if (exit.code && exit.code === preset.loginExitCode) return endOfNoLogin(`${preset.name} could not log in.`, preset);
  return { kind: "failed", text, message: failureOf(preset.name, exit) };
}

export function endOfNoLogin(problem: string, { loginFix }: Preset): TurnEnd {
  return { kind: "refused", cause: "login", message: `${problem}\n${loginFix}` };
}

/** The protocol has a code for a missing login only. Some agents use the provider's HTTP status as the code. */
export function endOfError(error: unknown, text: string, { name, loginFix }: Preset): TurnEnd {
  if (!(error instanceof RequestError)) return { kind: "failed", text, message: `${name}: ${messageOf(error)}` };

  const body = [error.message, error.data && JSON.stringify(error.data)].filter(Boolean).join(" ");
  const message = `${name}: ${body}`;
  return refusalOf({ status: statusOf(error), body }, message, loginFix) ?? { kind: "failed", text, message };
}

/** `undefined` leaves the error to the agent, which may compact its conversation and go on. */
export function endOfProviderError(error: ProviderError, { name, loginFix }: Preset): TurnEnd | undefined {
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
