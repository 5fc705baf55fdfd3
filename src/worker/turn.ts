// One turn of one agent, recorded in this order: its folder, its output, the tree that it left.
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { digestOf } from "../files.ts";
import { MANIFEST } from "../kinds/table.ts";
import { changedFiles, fullDiff } from "../store/git/diff.ts";
import { fenced } from "../text.ts";
import { holdsResult, reportedPaths } from "./agents/result-block.ts";
import { watchCheckout } from "./checkout-watch.ts";
import { type JobIo, type JobResults, placeholder, type TurnJob, type TurnLeft, type TurnName } from "./jobs.ts";
import { checkerFor, type Machine, repositoryOf } from "./machine.ts";
import { toolsFor } from "./own-tools.ts";
import { runAgent, type TurnFolder } from "./run-agent.ts";
import { maskSecrets } from "./sandbox/mask.ts";
import { releaseSettings, reserveSettings } from "./sandbox/trusted-settings.ts";
import { TurnLog } from "./turn-log.ts";

const PATHS_NAMED = 20;

export async function takeTurn(machine: Machine, job: TurnJob, io: JobIo): Promise<TurnLeft | null> {
  const { layout, secrets, sandbox, repository } = machine;
  if (TurnLog.read(layout.turn(job.key), secrets)) return recoverTurn(machine, job, io);
  const agent = machine.agents.get(job.agent);
  if (!agent) throw new Error(`The agent ${job.agent} was not opened.`);
  try {
    const folder = await prepareFolder(machine, job, io.signal);
    const { cwd, note = "" } = folder;
    // An agent can continue a session only in the folder where it began. Elsewhere a new one starts, with the whole
    // prompt.
    const { id, handle } =
      job.session?.place === digestOf(cwd) ? job.session : { id: `${layout.id}-${job.key}`, handle: undefined };
    const home = join(layout.homes, id);
    const resume = agent.capabilities.resume ? handle : undefined;
    const tools = await toolsFor(machine, job, cwd);
    const fillIn = await saveAttachments(machine, job, job.place.kind === "empty" ? cwd : home, folder.commands);
    const changesInCheckout =
      repository && !sandbox.confined ? await watchCheckout(repository.store.repository) : undefined;

    io.signal.throwIfAborted();
    const on = job.place.kind === "build" ? job.place.on : undefined;
    const { writable, readable } = machine.folder;
    const settings =
      job.place.kind === "folder" && sandbox.confined && reserveSettings(cwd, writable, readable.length > 0);
    const log = new TurnLog(
      layout.turn(job.key),
      { session: { id, agent: job.agent, cwd, handle }, footing: on, ...settings },
      secrets,
    );
    const prompt = (resume && job.followUp) || job.prompt + tools.note;
    const text = maskSecrets(fillIn(prompt) + note, secrets);
    const preamble = maskSecrets(fillIn(job.preamble), secrets);
    log.begin(text);
    await runAgent(machine, job, io, { agent, folder, tools, log, prompt: text, preamble, home, resume });
    warnOfChanges((await changesInCheckout?.()) ?? [], io);
  } catch (error) {
    if (!io.signal.aborted) throw error;
  }
  return recoverTurn(machine, job, io);
}

/**
 * Reads a turn's result from disk. If the engine died during the turn, the agent may still have finished it. Its
 * adapter then finds the result in its logs, so that the turn is not paid for twice.
 */
export async function recoverTurn(machine: Machine, job: TurnName, { report }: JobIo): Promise<TurnLeft | null> {
  const log = TurnLog.read(machine.layout.turn(job.key), machine.secrets);
  if (!log) return null;
  const agent = machine.agents.get(job.agent);
  if (!log.record.end) {
    const found = await agent?.recover?.({
      spool: log.folder,
      home: join(machine.layout.homes, log.record.session.id),
      resume: job.session?.handle,
      emit: (event) => log.see(event),
      isComplete: (text) => holdsResult(job, text),
    });
    log.finish(found ?? { kind: "stopped", text: "" });
  }

  const { end = { kind: "stopped", text: "" }, stop, usage, footing: on } = log.record;
  const { cwd, ...session } = log.record.session;
  for (const path of await releaseSettings(log.record)) {
    const text = `Settings that your tools would run unasked appeared during an agent's turn. Read ${path}, and rename it to use it.`;
    report({ type: "notice", text, warning: true });
  }
  const reported = "text" in end ? reportedPaths(end.text, job.token, cwd) : [];
  // The folder may have been deleted, or a power cut may have lost the record of what was checked out in it.
  const snapshot = on && (await snapshotOf(machine, job.workspace, reported));
  return {
    end,
    stall: stop?.kind === "stall" ? stop.reason : undefined,
    session: { ...session, place: digestOf(cwd) },
    resumable: session.handle !== undefined && agent?.capabilities.resume === true,
    usage,
    cwd,
    work: on && (snapshot ? { on, snapshot } : "lost"),
  };
}

/**
 * Stores a builder's files. It takes no signal, since a cancelled turn's work must be kept too. `reported` are the
 * paths that the builder says it changed.
 */
export async function snapshotOf(
  machine: Machine,
  owner: string,
  reported: string[] = [],
): Promise<JobResults["snapshot"]> {
  const { store, pool } = repositoryOf(machine);
  const workspace = await pool.claim("build", owner);
  const base = await workspace.base();
  if (!base) return null;
  const snapshot = await workspace.snapshot(reported);
  // The builder may have installed or removed packages, and the next task in this workspace may start without its
  // change. So set-up has to run again.
  if ((await changedFiles(store, base, snapshot.tree)).some(({ path }) => MANIFEST.test(path))) workspace.expireSetUp();
  return { ...snapshot, base };
}

async function prepareFolder(
  machine: Machine,
  { place, workspace: owner, key, session }: TurnJob,
  signal: AbortSignal,
): Promise<TurnFolder> {
  const { layout, folder } = machine;
  if (place.kind === "folder") {
    return { cwd: folder.path, access: { readable: folder.readable } };
  }
  if (place.kind === "empty") {
    const cwd = join(layout.homes, session?.id ?? `${layout.id}-${key}`, "review");
    await mkdir(cwd, { recursive: true });
    return { cwd };
  }
  const workspace = await repositoryOf(machine).pool.claim(place.kind, owner);
  const { path: cwd, access } = workspace;
  if (place.kind === "read") {
    await workspace.checkout({ base: place.commit }, signal);
    return { cwd, access };
  }
  const { commit, project } = place;
  const base = place.kind === "build" ? place.on.base : place.commit;
  const holdsWork = place.kind === "build" && commit && (await workspace.base()) === base;
  if (!holdsWork) await workspace.checkout({ base, commit }, signal);
  const checker = checkerFor(machine, project);
  const setup = await checker.prepare(workspace, commit ?? base, signal);
  // Set-up is code of the change, and may have edited the files that are under review.
  if (setup && place.kind === "review") await workspace.checkout({ base }, signal);
  const failure = setup?.passed === false ? `$ ${setup.command}\n${setup.output}` : undefined;
  return {
    cwd,
    access,
    commands: describeCommands(cwd, await checker.commandsFor(commit ?? base), failure !== undefined),
    note: failure && `\n# The set-up command failed here (data)\n\n${fenced(failure)}\n`,
  };
}

function describeCommands(cwd: string, { setup, tests }: { setup?: string; tests: string[] }, failed: boolean): string {
  const run = tests.map((test) => `\`${test}\``).join(" and ");
  const lines = [
    setup && !failed && `The dependencies are installed, with \`${setup}\`.`,
    run ? `The project's tests run with ${run}.` : "The project has no test command so far.",
    // The engine activates this environment for its own commands, and the agent has to do the same.
    existsSync(join(cwd, ".venv/bin")) && "Start each Python command with `. .venv/bin/activate &&`.",
  ];
  return lines.filter(Boolean).join("\n");
}

/**
 * Saves the diff and the whole prompt as files, where they are too long to send. The turn goes on without a file that
 * cannot be written. Returns a function that replaces a prompt's placeholders with this machine's paths and commands.
 */
async function saveAttachments(
  machine: Machine,
  job: TurnJob,
  folder: string,
  commands = "",
): Promise<(prompt: string) => string> {
  const { diff, unabridged, key, token } = job;
  const local = {
    commands,
    documents: machine.layout.documents,
    diff: join(folder, "change.diff"),
    unabridged: join(folder, `prompt-${key}.md`),
  };
  const fillIn = (prompt: string): string =>
    (["documents", "diff", "unabridged", "commands"] as const).reduce(
      (text, name) => text.replaceAll(placeholder(name, token), () => local[name]),
      prompt,
    );
  const save = async (path: string, text: string | Promise<string>): Promise<void> => {
    const masked = maskSecrets(await text, machine.secrets);
    await mkdir(folder, { recursive: true });
    // The folder may be an agent's home, so never write through what is already there.
    await writeFile(path, masked, { flag: "wx" });
  };
  await Promise.allSettled([
    diff && save(local.diff, fullDiff(repositoryOf(machine).store, diff.from, diff.to)),
    unabridged && save(local.unabridged, fillIn(unabridged)),
  ]);
  return fillIn;
}

function warnOfChanges(paths: string[], { report }: JobIo): void {
  const named = paths.length > PATHS_NAMED ? [`${paths[0]} and ${paths.length - 1} other files`] : paths;
  const what = "in your checkout changed while an agent ran without the sandbox. If that was not you, it was an agent.";
  for (const name of named) report({ type: "notice", text: `${name} ${what}`, warning: true });
}
