import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Turn } from "../agent.ts";
import type { Account } from "./account.ts";

/** No sub-agents, skills or schedules, and no web search, which runs at the provider and so outside the sandbox. */
const TOOLS = ["Read", "Grep", "Glob", "Bash", "Edit", "Write", "NotebookEdit", "WebFetch"];
const EDITING = ["Edit", "Write", "NotebookEdit"];

/** Nothing here survives a resume, so every turn passes all of it. */
export function argumentsFor(turn: Turn, model: string | undefined, settings: Account["settings"]): string[] {
  const rules = (turn.allowedTools ?? TOOLS).filter(
    (rule) => TOOLS.includes(toolOf(rule)) && !(turn.readOnly && EDITING.includes(toolOf(rule))),
  );
  // Without a rule, Bash runs only the commands that Claude Code knows to be read-only.
  const approved = rules.filter((rule) => turn.confined || !turn.readOnly || toolOf(rule) !== "Bash");
  const { mcp } = turn;
  const servers = mcp ? { [mcp.name]: { command: mcp.argv[0], args: mcp.argv.slice(1), timeout: mcp.timeoutMs } } : {};
  const permissions = { ...settings.permissions, allow: [...approved, ...(mcp ? [`mcp__${mcp.name}`] : [])] };
  const hooks = turn.confined && !turn.readOnly ? approvalOf(approved) : undefined;

  return [
    ...["--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"],
    ...(turn.resume ? [`--resume=${turn.resume}`] : []),
    ...(model ? [`--model=${model}`] : []),
    ...[
      `--permission-mode=${hooks ? "default" : "dontAsk"}`,
      `--tools=${[...new Set(rules.map(toolOf))].join(",")}`,
      "--disable-slash-commands",
    ],
    // A settings file in the workspace or the scratch home could run hooks or widen what the agent may do.
    ...["--setting-sources=", `--settings=${JSON.stringify({ ...settings, permissions, hooks })}`],
    ...["--strict-mcp-config", `--mcp-config=${JSON.stringify({ mcpServers: servers })}`],
    ...instructions(turn.cwd),
  ];
}

/**
 * Whatever the rules allow, Claude Code asks before it changes a file such as `.npmrc` or one in `.vscode/`. Where the
 * sandbox decides what can be written, this says yes for each tool that is allowed in full. Deny rules still hold.
 */
function approvalOf(rules: string[]): object {
  const yes = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } };
  const matcher = `^(${rules.filter((rule) => TOOLS.includes(rule)).join("|")})$`;
  return { PermissionRequest: [{ matcher, hooks: [{ type: "command", command: `echo '${JSON.stringify(yes)}'` }] }] };
}

/** With the project's settings off, its instructions load only from an added folder, and AGENTS.md not at all. */
function instructions(cwd: string): string[] {
  const has = (name: string) => existsSync(join(cwd, name));
  const borrows = has("AGENTS.md") && !has("CLAUDE.md") && !has(".claude/CLAUDE.md");
  return [`--add-dir=${cwd}`, ...(borrows ? [`--append-system-prompt-file=${join(cwd, "AGENTS.md")}`] : [])];
}

/** `Bash(npm test)` is a rule for the tool `Bash`. */
function toolOf(rule: string): string {
  return rule.replace(/\(.*/s, "");
}
