import { accessSync, constants, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll } from "vitest";

// No test may see the developer's variables, home folder, git settings or installed agents.
const KEPT = /^(PATH|LANG|TERM|CI|TMPDIR|NODE_ENV|VITEST.*|DEPUTANT_(TEST_.*|MARKS)|RUSTUP_HOME|PYENV_ROOT)$/;
const AGENTS = ["claude", "codex", "gemini", "opencode", "agy", "agy_acp_server.par"];

process.env.RUSTUP_HOME ??= join(homedir(), ".rustup");
for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
// Set by test/projects/vitest.config.ts.
Object.assign(process.env, JSON.parse(process.env.DEPUTANT_TEST_DOWNLOADS ?? "{}"));

const home = realpathSync(mkdtempSync(join(tmpdir(), "deputant-home-")));
process.env.HOME = home;
process.env.LANG = "C.UTF-8";
process.env.GIT_CONFIG_NOSYSTEM = "1";
process.env.PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !AGENTS.some((agent) => isExecutable(join(folder, agent))) || isExecutable(join(folder, "node")))
  .join(delimiter);

afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
