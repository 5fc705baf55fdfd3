import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { assetPath } from "../../files.ts";
import type { ChannelOpener, HeldRun } from "../services.ts";
import { Children, type Kin } from "./children.ts";
import { CallSession } from "./desk.ts";
import { listen } from "./listen.ts";

/** A Unix socket's path has about 100 bytes. */
const LONGEST_TMPDIR = 60;
/** So that the turn's own limit ends a call, and never the agent's timeout for tools. */
const SPARE_MS = 60_000;
/** The paths come in variables, so that no character of theirs needs quoting. */
const COMMAND = '#!/bin/sh\nexec "$DEPUTANT_NODE" "$DEPUTANT_MAIN" "$@"\n';

/** The way by which a delegate hands work on during one turn: a socket, and a `deputant` on its PATH that uses it. */
export async function openChannel(
  held: HeldRun,
  turn: { id: number; token: string },
  kin: Kin,
): ReturnType<ChannelOpener> {
  const children = new Children(held, turn, kin);
  const unfinished = await children.unfinished();
  const session = new CallSession(children);
  const parent = Buffer.byteLength(tmpdir()) <= LONGEST_TMPDIR ? tmpdir() : "/tmp";
  const folder = await realpath(await mkdtemp(join(parent, "deputant-")));
  const socket = join(folder, "channel");
  await writeFile(join(folder, "deputant"), COMMAND, { mode: 0o700 });
  const hangUp = await listen(socket, session);

  const main = assetPath("../dist/cli/main.js");
  const timeoutMs = held.journal.state.settings.limits.turnTimeout + SPARE_MS;
  const flags = ["--channel", socket, "--call-timeout", `${timeoutMs}ms`];
  const PATH = [folder, process.env.PATH].join(delimiter);
  return {
    mcp: { name: "deputant", argv: [process.execPath, main, "mcp", ...flags], timeoutMs },
    access: {
      sockets: [socket],
      readable: [folder, process.execPath, ...ownCode()],
      env: { PATH, DEPUTANT_CHANNEL: socket, DEPUTANT_NODE: process.execPath, DEPUTANT_MAIN: main },
    },
    unfinished,
    onUsage: (listener) => children.onUsage(listener),
    async close() {
      hangUp();
      await session.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** This package, and the outermost `node_modules` around it, where its dependencies may have been hoisted. */
function ownCode(): string[] {
  const around = /^.*?\/node_modules(?=\/)/.exec(assetPath("")) ?? [];
  return [...["assets", "dist", "node_modules", "package.json"].map((name) => assetPath(`../${name}`)), ...around];
}
