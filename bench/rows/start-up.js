// Short commands, against the time that Node takes to start.
import { CLI } from "../deputant.js";
import { within } from "../format.js";
import { withServer } from "../mcp.js";
import { medianSeconds } from "../measure.js";
import { generatedPlan } from "../plans.js";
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

export async function* check() {
  const sizes = [2000, 4000];
  const files = Object.fromEntries(sizes.map((size) => [`${size}.md`, generatedPlan(size, { chained: true }).text]));
  const project = await createProject({ files });
  const [version, usual, double] = await medianSeconds([
    () => project.runBare(process.execPath, CLI, "--version"),
    ...sizes.map((size) => () => project.runBare(process.execPath, CLI, "check", `${size}.md`)),
  ]);
  yield within(5, "`check`, 2,000 tasks", usual, version, "`--version`");
  yield within(2, "`check`, 4,000 tasks", double, usual, "that at 2,000");
}
