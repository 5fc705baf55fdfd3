import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

/** Test data that is not part of the project. Tests that need it skip where `hasShared` is false. */
export const shared = fileURLToPath(new URL("../../../shared/", import.meta.url));
export const hasShared = existsSync(join(shared, "plans"));

/** An empty folder that goes away with the test. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "deputant-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export function gitIn(folder, ...args) {
  return execFileSync("git", args, { cwd: folder, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

export function commitFiles(folder, files, message = "Change files") {
  writeFiles(folder, files);
  gitIn(folder, "add", "-A");
  gitIn(folder, "commit", "-q", "--allow-empty", "-m", message);
  return gitIn(folder, "rev-parse", "HEAD");
}

/** A repository on `main` with one commit that holds these files. */
export function scratchRepository(files = {}, name = "project") {
  const folder = join(scratch(), name);
  mkdirSync(folder);
  gitIn(folder, "init", "-q", "-b", "main");
  gitIn(folder, "config", "user.name", "Test");
  gitIn(folder, "config", "user.email", "test@example.com");
  commitFiles(folder, files, "Start");
  return folder;
}
