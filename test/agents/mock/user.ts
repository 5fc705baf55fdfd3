import { delimiter } from "node:path";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { agentsBin } from "../install.ts";
import { openSession } from "../session.ts";
import type { Profile } from "./profile.ts";
import type { Script } from "./script.ts";
import { startMock } from "./server.ts";

/** A person who has the pinned CLIs installed, and these agents set up to talk to a mock model. */
export async function userWith(profiles: Profile[], script: Script) {
  const mock = await startMock(profiles, script);
  const home = scratch();
  const env = { ...process.env, HOME: home, PATH: [agentsBin, process.env.PATH].join(delimiter) };
  for (const profile of profiles) {
    Object.assign(env, profile.env(mock.urlFor(profile)));
    writeFiles(home, profile.files?.(mock.urlFor(profile)) ?? {});
  }
  return { mock, home, env };
}

/** A session of a real agent, whose model follows the last script that was given to `script`. */
export async function sessionWith(profile: Profile, options = {}) {
  let current: Script;
  const user = await userWith([profile], (conversation) => current(conversation));
  const session = await openSession(profile.spec, { env: user.env, ...options });
  const script = (next: Script) => {
    current = next;
  };
  return { ...session, mock: user.mock, userHome: user.home, script };
}
