import { delimiter } from "node:path";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { agentsBin } from "../install.ts";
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
