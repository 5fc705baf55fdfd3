import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.ts";
import { steps } from "./mock/script.ts";

const greet = (who) => ({ mcp: { server: "probe", tool: "greet", input: { who } } });

/** A model that makes one MCP call that is answered, and one that never is. */
export const answeredThenIgnored = steps(greet("you"), greet("nobody"), { say: "Done" });

/** A turn's `mcp`, with the server put where a confined agent can read it. */
export function probeServer(home, timeoutMs) {
  writeFiles(home, { "server.mjs": readFileSync(new URL("real/mcp-server.mjs", import.meta.url)) });
  return { name: "probe", argv: [process.execPath, join(home, "server.mjs")], timeoutMs };
}
