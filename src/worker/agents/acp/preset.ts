import type { Usage as AcpUsage } from "@agentclientprotocol/sdk/unstable";
import type { Usage } from "../../../vocabulary.ts";
import type { Access, Command } from "../../sandbox/sandbox.ts";
import type { Capabilities, Turn } from "../agent.ts";
import type { Login } from "../login.ts";

/** What sets one ACP agent apart from the others. */
export interface Preset {
  /** For messages. */
  name: string;
  capabilities: Capabilities;
  secrets: string[];
  /** A sentence that says how to log in. */
  loginFix: string;
  /** Absent when there is no way to tell. */
  loggedIn?: boolean;
  /** The code with which it exits when it cannot log in. */
  loginExitCode?: number;
  /** A login whose tokens rotate, to lend for each turn. */
  login?: Login;
  /** Login files that do not rotate, by their path in the home. They lie there only during a turn. */
  loginFiles?(): Record<string, string | undefined>;
  /** Chosen through the session's options, which refuse a model that the agent does not know. */
  model?: string;
  /**
   * Whether `prepare` sets the turn's tools, MCP server and project instructions in the agent's own settings.
   * Otherwise they go through the protocol, which has no MCP timeout and relies on the agent to ask permission.
   */
  configures: boolean;
  /** `prepare` sets the reasoning effort. Otherwise it is chosen through the session's options. */
  setsEffort?: boolean;
  /** Readies the scratch home, and says how to start the agent. Runs for every turn, as settings are per process. */
  prepare(turn: Turn): Promise<{ argv: Command["argv"]; access: Access }>;
  /** A turn's tokens from what the prompt's response says, which agents count differently. */
  usageOf(reported: AcpUsage): Usage | undefined;
  /**
   * The tokens of a turn that was stopped or refused, and so got no response, from the agent's own files.
   * An agent that has this sends a `usage_update` after each request, which serves as an estimate until then.
   */
  loggedUsage?(home: string, session: string, since: Date): Promise<Usage | undefined>;
}
