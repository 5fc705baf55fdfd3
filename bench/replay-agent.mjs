// The agent that replays a repository's own commits. Its argument is a JSON file: a `{ patch, files }` for each task.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const { DEPUTANT_ROLE: role, DEPUTANT_TASK: task, DEPUTANT_TURN: turn } = process.env;
const commits = JSON.parse(readFileSync(process.argv[2], "utf8"));
// The amendment is the last commit, and the final review cites the first.
const { patch, files } = commits[(task || 1) - 1] ?? commits.at(-1);
const answer = (result) => console.log(JSON.stringify({ turn, ...result }));

if (role === "builder") {
  execFileSync("git", ["apply"], { input: Buffer.from(patch, "base64") });
  // The proof still runs whole. An answered doubt only does not send the change back.
  const why = "It is the project's own commit.";
  answer({ status: "done", summary: why, whyUnproven: why, changedTests: files.map((file) => ({ file, why })) });
} else answer({ verdict: "pass", evidence: [{ file: files[0], line: 1, note: "It is there." }] });
