// Loaded into each Node process of a test command. It listens to the test runner, where the process is one, beside
// the project's own reporters. Whatever goes wrong here costs the report and nothing else.
const { appendFileSync, existsSync, readFileSync, realpathSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname, join, resolve } = require("node:path");
const { Readable } = require("node:stream");
const { pathToFileURL } = require("node:url");

const folder = process.env.DEPUTANT_REPORTS;
const keepGoing = process.env.DEPUTANT_KEEP_GOING;
const stem = `${folder}/${process.hrtime.bigint()}`;
const RUNNERS = [
  [/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/, watchJest],
  [/\/vitest\/vitest\.mjs$/, watchVitest],
  [/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/, watchMocha],
];

if (folder && require("node:worker_threads").isMainThread) {
  attempt(async () => {
    const program = existsSync(process.argv[1] ?? "") ? realpathSync(process.argv[1]) : "";
    const [, watch = watchNodeTest] = RUNNERS.find(([pattern]) => pattern.test(program)) ?? [];
    await watch(program);
  });
}

function watchJest() {
  claim();
  if (process.argv.some((word) => /^--(json|output-?file)\b/i.test(word))) return;
  process.argv.splice(2, 0, "--json", `--outputFile=${stem}.jest.json`);
  forgiveIf(hasJestFailures);
}

// `--reporter` would replace the project's reporters. The sequencer gets the instance just before the tests start.
async function watchVitest(program) {
  claim();
  const load = (name) => import(pathToFileURL(join(dirname(program), "dist", name)).href);
  const { BaseSequencer, JsonReporter = (await load("reporters.js")).JsonReporter } = await load("node.js");
  const { sort } = BaseSequencer.prototype;
  const reporter = new JsonReporter({ outputFile: `${stem}.jest.json` });
  reporter.writeReport = async (report) => attempt(() => writeFileSync(`${stem}.jest.json`, report));
  BaseSequencer.prototype.sort = function (...files) {
    attempt(() => {
      if (this.ctx.reporters.includes(reporter)) return;
      reporter.onInit(this.ctx);
      this.ctx.reporters.push(reporter);
    });
    return sort.apply(this, files);
  };
  forgiveIf(hasJestFailures);
}

function watchMocha(program) {
  const { Runner } = createRequire(program)(program.replace(/\/(bin|lib\/cli)\/[^/]+$/, ""));
  const { emit } = Runner.prototype;
  const statuses = { pass: "passed", fail: "failed", pending: "skipped" };
  let outermost;
  Runner.prototype.emit = function (event, test, ...rest) {
    attempt(() => {
      outermost ??= this;
      if (this !== outermost) return;
      if (event === "start") claim();
      if (event === "suite" && keepGoing) test.bail(false);
      if (event === "end") forgiveIf(() => this.stats.failures > 0);
      if (statuses[event]) record({ title: test.fullTitle(), file: test.file, status: statuses[event] });
    });
    return emit.call(this, event, test, ...rest);
  };
}

// `--test-reporter` cannot be added to a command that names reporters of its own, so this reads their stream.
function watchNodeTest() {
  if (process.env.NODE_TEST_CONTEXT) return;
  if (process.execArgv.includes("--test")) claim();
  const { pipe } = Readable.prototype;
  Readable.prototype.pipe = function (...destination) {
    if (this.constructor.name === "TestsStream") {
      Readable.prototype.pipe = pipe;
      attempt(() => readNodeEvents(this));
    }
    return pipe.apply(this, destination);
  };
}

function readNodeEvents(stream) {
  claim();
  const titles = [];
  let failed = false;
  const read = ({ type, data }) => {
    if (type === "test:start") titles.splice(data.nesting, titles.length, data.name);
    // The plan of the top level comes last, so a process that died before it is not forgiven.
    if (type === "test:plan" && data.nesting === 0) forgiveIf(() => failed);
    if (type !== "test:pass" && type !== "test:fail") return;
    const status = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
    const isFile = data.nesting === 0 && Boolean(data.file) && resolve(data.name) === data.file;
    const isGroup = isFile || data.details?.type === "suite";
    if (data.details?.error?.failureType === "subtestsFailed" && isGroup) return;
    if (isGroup && status !== "failed") return;
    failed ||= status === "failed";
    const title = isFile ? "" : [...titles.slice(0, data.nesting), data.name].join(" > ");
    record({ title, file: data.file, status, loadError: isFile || undefined });
  };
  stream.on("data", (event) => attempt(() => read(event)));
}

function hasJestFailures() {
  return JSON.parse(readFileSync(`${stem}.jest.json`, "utf8")).testResults.some(({ status }) => status === "failed");
}

function record(result) {
  appendFileSync(`${stem}.results.jsonl`, `${JSON.stringify(result)}\n`);
}

/** A runner that the tests themselves start is not the project's suite. */
function claim() {
  delete process.env.DEPUTANT_REPORTS;
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(process.env.DEPUTANT_NODE_OPTION, "").trim() ?? "";
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
}

/** With known failures, the report decides on failed tests, so that the rest of the script still runs. */
function forgiveIf(testsFailed) {
  if (!keepGoing) return;
  // After every listener, since runners set their exit code in one.
  const { emit } = process;
  process.emit = function (event, ...rest) {
    const handled = emit.call(this, event, ...rest);
    attempt(() => {
      if (event !== "exit" || !testsFailed()) return;
      writeFileSync(`${folder}/forgiven`, "");
      process.exitCode = 0;
    });
    return handled;
  };
}

async function attempt(action) {
  try {
    await action();
  } catch {}
}
