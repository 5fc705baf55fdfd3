// What the main package says by itself. Runs on other machines are tested by `npm run test:cluster`.
import { expect, test } from "vitest";
import { listRuns, runWorker } from "../../src/index.ts";
import { project } from "../support/project.ts";

const cluster = { temporal: "localhost:7233", gitRemote: "origin" };

test("without the package, a run and a worker say what to install, and nothing is stored", async () => {
  const p = project();
  const advice = /needs the package deputant-cluster .*\n.*npm install --global/;

  await expect(p.start({ temporal: cluster.temporal })).rejects.toThrow(advice);
  await expect(runWorker({ ...cluster, signal: p.options.signal })).rejects.toThrow(advice);
  expect(await listRuns({ cwd: p.cwd })).toEqual([]);
});

test.each([
  [{ ...cluster, temporal: "https://example.com" }, /--temporal must be a host and a port/],
  [{ ...cluster, gitRemote: "https://me:password@example.com/relay.git" }, /--git-remote must hold no login/],
  [{ ...cluster, gitRemote: "--upload-pack=true" }, /--git-remote must be a remote's name/],
])("%j is refused with its fix", async (options, message) => {
  await expect(project().start(options)).rejects.toThrow(message);
});

test.each(Object.entries(cluster))("a project's file cannot set %s", async (name, value) => {
  const p = project({ files: { "deputant.json": JSON.stringify({ [name]: value }) } });

  await expect(p.start()).rejects.toThrow(`a project's file cannot set "${name}"`);
});
