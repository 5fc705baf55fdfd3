import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { onTestFinished, vi } from "vitest";
import { CLI } from "../../support/project.ts";
import { scratch } from "../../support/scratch.ts";

export const hasTmux = !execaSync("tmux", ["-V"], { reject: false }).failed;

const quote = (word) => `'${word.replaceAll("'", String.raw`'\''`)}'`;

export function deputant(...args) {
  return [process.execPath, CLI, ...args].map(quote).join(" ");
}

/** Runs a shell command in a pseudo-terminal, on a tmux server of its own. It ends by printing `exit CODE`. */
export async function terminal(cwd, command, { columns = 80, rows = 24, env = {} } = {}) {
  const folder = scratch();
  const raw = join(folder, "raw");
  // The socket's path has to be short, so it is relative.
  const tmux = async (...args) =>
    (
      await execa("tmux", ["-u", "-S", "socket", "-f", "/dev/null", ...args], {
        cwd: folder,
        env: { CI: undefined, SHELL: "/bin/sh", ...env },
      })
    ).stdout;
  const script = `trap : INT; read go; echo earlier output; ${command}; echo "exit $?"; stty -a | grep -o -- '-*icanon'; read end`;
  await tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", cwd, script, ";", "set", "status", "off");
  onTestFinished(() => tmux("kill-server").then(() => undefined));
  await tmux("pipe-pane", `cat > ${quote(raw)}`, ";", "send-keys", "Enter");

  const screen = (...flags) => tmux("capture-pane", "-p", ...flags);
  return {
    screen,
    /** The screen with its scrollback, and wrapped lines joined. */
    history: () => screen("-J", "-S", "-"),
    /** Every byte that the terminal was sent. */
    raw: () => readFileSync(raw, "utf8"),
    cursor: async () => Number(await tmux("display", "-p", "#{cursor_x}")),
    type: (text) => tmux("send-keys", "-l", text),
    press: (...keys) => tmux("send-keys", ...keys),
    paste: (text) => tmux("set-buffer", text, ";", "paste-buffer", "-p"),
    resize: (width, height) => tmux("resize-window", "-x", `${width}`, "-y", `${height}`),
    /** Resolves with the first screen that matches. */
    shows: (pattern) =>
      vi.waitFor(
        async () => {
          const text = await screen();
          if (!pattern.test(text)) throw new Error(`The screen does not match ${pattern}:\n${text}`);
          return text;
        },
        { timeout: 45_000, interval: 100 },
      ),
  };
}
