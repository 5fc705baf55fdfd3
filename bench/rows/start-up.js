// Short commands, against the time that Node takes to start.
import { CLI } from "../deputant.js";
import { within } from "../format.js";
import { withServer } from "../mcp.js";
import { medianSeconds } from "../measure.js";
import { createProject } from "../project.js";

export async function* startUp() {
  const project = await createProject({});
  const [node, version, delegate] = await withServer(project, (call) =>
    medianSeconds([
      () => project.runBare(process.execPath, "-e", "0"),
      () => project.runBare(process.execPath, CLI, "--version"),
      () => call("Delegate", { description: "A small job", prompt: "Do it." }),
    ]),
  );
  yield within(2, "`--version`", version, node, "`node -e 0`");
  yield within(8, "One `Delegate` over MCP, instant agent", delegate, node, "`node -e 0`");
}
