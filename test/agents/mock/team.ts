import { fileURLToPath } from "node:url";
import { execa } from "execa";
import type { Conversation, Script, ToolAction } from "./script.ts";

const CLI = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));
const WHERE = 'echo "[$DEPUTANT_ROLE|$DEPUTANT_TASK|$PWD]"';

/** What an agent does in one turn, and the result that it ends with. */
type Part = (turn: Conversation & { role: string; task: string; cwd: string }) => {
  actions?: ToolAction[];
  result: object;
};

/** A model that plays every role of a run. Each turn starts by asking its shell which role and task it has. */
export function team(part: Part): Script {
  return (conversation) => {
    const { prompts, results } = conversation;
    if (results.length === 0) return { shell: WHERE };
    const [, role, task, cwd] = /\[(\w+)\|([\w.]*)\|(\/[^\]]*)\]/.exec(results[0]) ?? [];
    if (!role) throw new Error(`The shell did not answer: ${results[0]}`);

    const { actions = [], result } = part({ ...conversation, role, task, cwd });
    const [, turn] = /"turn": "(?!TOKEN)([^"]+)"/.exec(prompts.at(-1));
    return actions[results.length - 1] ?? { say: `\`\`\`json\n${JSON.stringify({ turn, ...result })}\n\`\`\`` };
  };
}

export const done = { status: "done", summary: "Built it." };
export const pass = (file: string) => ({ verdict: "pass", evidence: [{ file, line: 1, note: "It is here." }] });

/** Runs the real CLI with `--json`. */
export async function deputant(args: string[], { cwd, env }) {
  const { exitCode, stdout, stderr } = await execa(process.execPath, [CLI, ...args, "--json"], {
    cwd,
    env,
    extendEnv: false,
    reject: false,
  });
  return { exitCode, stderr, json: JSON.parse(stdout) };
}
