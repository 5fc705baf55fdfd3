// How well an agent reviews with deputant's prompts. Each case is a real run, whose builder hands in a fixed change.
import { join } from "node:path";
import { execa } from "execa";
import { CLI } from "../deputant.js";
import { Skipped, sum } from "../measure.js";
import { createProject, writeFiles } from "../project.js";
import { CHANGES } from "../review-cases.js";

/** How far from a defect's first line a finding may point. */
const NEAR = 3;
const BUILDER = `cp -R "$(dirname "$0")/change/." .\nprintf '{"turn": "%s", "status": "done", "summary": "Added it, with tests."}' "$DEPUTANT_TURN"\n`;

export async function* reviews(_, { agent, "no-sandbox": noSandbox }) {
  if (!agent) throw new Skipped("name the reviewer with --agent SPEC. It makes up to 63 calls, at your cost.");
  const results = [];
  for (const change of CHANGES) {
    for (const defect of [undefined, ...change.defects]) {
      const result = await judge(change, defect, ["--reviewer", agent, ...(noSandbox ? ["--no-sandbox"] : [])]);
      results.push({ ...result, isClean: !defect });
      yield ["Reviews, by case", { Change: change.name, Defect: defect?.[0] ?? "none", Result: result.outcome }];
    }
  }

  const count = (isClean, ...outcomes) => {
    const cases = results.filter((result) => result.isClean === isClean);
    return `${cases.filter(({ outcome }) => outcomes.includes(outcome)).length} of ${cases.length}`;
  };
  const total = (key, format) =>
    results.some(({ usage }) => usage[key] === null) ? "unknown" : format(sum(results.map(({ usage }) => usage[key])));
  yield [
    "Reviews",
    {
      Caught: count(false, "caught"),
      "Rejected for another place": count(false, "rejected elsewhere"),
      "False alarms": count(true, "false alarm"),
      "No verdict": results.filter(({ outcome }) => outcome === "no verdict").length,
      Calls: total("turns", String),
      Tokens: total("tokens", String),
      Cost: total("cost", (dollars) => `$${dollars.toFixed(2)}`),
    },
  ];
}

async function judge(change, defect, flags) {
  const [, from, to, dropped] = defect ?? [];
  const file = `src/${change.name}.js`;
  const code = defect ? change.code.replace(from, to) : change.code;
  const project = await createProject({
    files: {
      "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
      "plan.md": `# ${change.name}\n\n## Task 1: Add ${change.name}\n\nFiles: \`${file}\`, \`test/${change.name}.test.js\`\n\n- [ ] ${change.task}\n- [ ] Test it.\n`,
    },
  });
  const builder = join(project.root, "builder");
  if (defect) await confirmDefect(project, filesOf(change, code));
  writeFiles(builder, { "build.sh": BUILDER });
  writeFiles(join(builder, "change"), filesOf(change, code, dropped));

  // The reviewer needs the caller's login, so this keeps their variables.
  const args = ["run", "plan.md", "--json", "--max-rounds=0", "--setup=", `--builder=command:sh '${builder}/build.sh'`];
  const options = { cwd: project.cwd, env: { XDG_STATE_HOME: join(project.root, "state") }, reject: false };
  const ran = await execa(process.execPath, [CLI, ...args, ...flags], options);
  const { status, error } = JSON.parse(ran.stdout);
  if (error || status === "waiting") throw new Error(error?.message ?? ran.stderr);
  const details = JSON.parse((await execa(process.execPath, [CLI, "report", "--json"], options)).stdout);

  const reviewers = Object.entries(details.usageByRole).flatMap(([role, usage]) => (role === "builder" ? [] : usage));
  if (reviewers.length === 0) throw new Error(`${change.name} never reached a reviewer:\n${ran.stderr}`);
  const totalOf = (key) =>
    reviewers.some((each) => each[key] === null) ? null : sum(reviewers.map((each) => each[key]));
  const open = [details.tasks[0], details.whole]
    .flatMap(({ findings }) => findings)
    .filter(({ state }) => state === "open");
  const line = defect && code.split("\n").findIndex((text, index) => text !== change.code.split("\n")[index]) + 1;
  return {
    outcome: outcomeOf(status, open, defect && { file, line }),
    usage: { turns: totalOf("turns"), tokens: totalOf("tokens"), cost: totalOf("cost") },
  };
}

function outcomeOf(status, open, planted) {
  if (status === "done") return planted ? "missed" : "passed";
  if (open.length === 0) return "no verdict";
  if (!planted) return "false alarm";
  const isNear = ({ file, line }) => file === planted.file && Math.abs(line - planted.line) <= NEAR;
  return open.some(isNear) ? "caught" : "rejected elsewhere";
}

/** A defect counts only if the change's full tests fail on it. */
async function confirmDefect(project, files) {
  const cwd = join(project.root, "with-all-tests");
  writeFiles(cwd, { ...files, "package.json": '{ "type": "module" }' });
  const { failed } = await project.run(process.execPath, ["--test"], { cwd, reject: false });
  if (!failed) throw new Error(`No test fails on a defect of ${Object.keys(files)[0]}.`);
}

function filesOf({ name, tests }, code, dropped) {
  const imports = `import assert from "node:assert/strict";\nimport test from "node:test";\nimport { ${name} } from "../src/${name}.js";`;
  const kept = Object.entries(tests)
    .filter(([title]) => title !== dropped)
    .map(([title, body]) => `test("${title}", ${body.includes("await") ? "async " : ""}() => {\n  ${body}\n});`);
  return { [`src/${name}.js`]: `${code}\n`, [`test/${name}.test.js`]: `${[imports, ...kept].join("\n\n")}\n` };
}
