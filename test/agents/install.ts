import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { execa } from "execa";

const PINNED = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.4",
  "@google/gemini-cli": "0.72.0",
  "opencode-ai": "1.19.5",
};

const manifest = JSON.stringify({ private: true, dependencies: PINNED });
const digest = createHash("sha256").update(manifest).digest("hex").slice(0, 12);
const folder = join(tmpdir(), `deputant-agents-${userInfo().uid}-${digest}`);

/** The folder for PATH that holds the pinned CLIs. */
export const agentsBin = join(folder, "node_modules", ".bin");

/** Installs the pinned CLIs once for all checkouts. The folder appears whole or not at all, so runs may overlap. */
export default async function install() {
  if (existsSync(agentsBin)) return;
  const staging = mkdtempSync(`${folder}-`);
  try {
    writeFileSync(join(staging, "package.json"), manifest);
    await execa("npm", ["install", "--prefix", staging, "--no-audit", "--no-fund"], { cwd: staging, stdio: "inherit" });
    if (existsSync(agentsBin)) return;
    rmSync(folder, { recursive: true, force: true });
    renameSync(staging, folder);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
