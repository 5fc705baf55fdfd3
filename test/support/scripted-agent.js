// A command agent whose turns are played by a test's function. See `project` in project.ts.
import { execSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const [script] = process.argv.slice(2);
const { DEPUTANT_ROLE: role, DEPUTANT_TASK: task, DEPUTANT_SESSION: session, DEPUTANT_TURN: token } = process.env;
const prompt = fs.readFileSync(0, "utf8");
const folder = dirname(script);
const log = join(folder, "calls.jsonl");
const earlier = fs
  .readFileSync(log, "utf8")
  .split("\n")
  .filter(Boolean)
  .map((line) => JSON.parse(line));
const n = earlier.filter((call) => call.role === role && call.task === task).length + 1;
fs.appendFileSync(
  log,
  `${JSON.stringify({ role, task, session, token, prompt, cwd: process.cwd(), pid: process.pid })}\n`,
);

const write = (files) => {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
  }
};
const block = (result) => `\`\`\`json\n${JSON.stringify({ turn: token, ...result })}\n\`\`\`\n`;
const done = (files = {}, more = {}) => {
  write(files);
  return { status: "done", summary: `Built task ${task}.`, ...more };
};
const changed = () => /^diff --git a\/(.*) b\//m.exec(prompt)?.[1] ?? "README.md";
const pass = (file = changed()) => ({ verdict: "pass", evidence: [{ file, line: 1, note: "Looked at it." }] });
const fail = (message, more = {}) => ({
  verdict: "fail",
  findings: [{ severity: "important", file: changed(), line: 1, message, ...more }],
});
const mark = (name) => fs.writeFileSync(join(folder, `mark-${name}`), "");
const until = async (name) => {
  while (!fs.existsSync(join(folder, `mark-${name}`))) await sleep(10);
};
const hang = () => sleep(600_000);
const sh = (command) => execSync(command, { encoding: "utf8" });

const usual = {
  builder: () => done({ [`${task}.txt`]: `Task ${task}, turn ${n}\n` }),
  coordinator: () => ({ escalate: "The plan does not say." }),
  sequencer: () => ({ tasks: [] }),
  delegate: () => "All done.",
};
const { default: play, data } = await import(script);
const tools = {
  role,
  task,
  n,
  session,
  token,
  prompt,
  data,
  fs,
  write,
  block,
  done,
  pass,
  fail,
  mark,
  until,
  hang,
  sh,
  sleep,
};
const result = (await play(tools)) ?? (usual[role] ?? pass)();
process.stdout.write(typeof result === "string" ? result : block(result));
