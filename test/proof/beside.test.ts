// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../../src/index.ts";
import { isolatesNodeFiles, onlyNodeFiles } from "../../src/kinds/node-files.ts";
import { project } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { canConfine } from "../support/workspaces.ts";

const manifest = (scripts) => JSON.stringify({ scripts });
const testOf = (body) =>
  `const fs = require("fs"), assert = require("assert"), sleep = require("timers/promises").setTimeout;
  require("node:test")("works", async () => { ${body} });\n`;

/** A task that adds `twice` and its test to a project whose one old test takes over a second. */
function slowProject({ old = "", fresh = "" }) {
  return project({
    files: {
      "package.json": manifest({ test: "node --test" }),
      "lib.js": "",
      "old.test.js": testOf(`${old}; await sleep(1000);`),
    },
    data: {
      "lib.js": "exports.twice = (n) => n * 2;\n",
      "new.test.js": testOf(`const { twice } = require("./lib.js"); ${fresh}; assert.equal(twice(3), 6);`),
    },
    script: ({ role, data, done }) => (role === "builder" ? done(data) : undefined),
  });
}

test.skipIf(!canConfine || process.platform !== "linux")(
  "slow tests run once for a candidate, and its new test is tried on the old code meanwhile",
  async () => {
    const folder = scratch();
    const [runs, tried] = ["runs", "tried"].map((name) => JSON.stringify(join(folder, name)));
    const p = slowProject({
      old: `fs.appendFileSync(${runs}, "x"); while (fs.existsSync("new.test.js") && !fs.existsSync(${tried})) await sleep(50)`,
      fresh: `if (!twice) fs.writeFileSync(${tried}, "")`,
    });
    const { tasks } = await p.run({ sandbox: { writable: [folder, p.agent.folder] }, commandTimeout: "60s" });

    expect(tasks).toMatchObject([{ status: "landed", proof: { verdict: "proven", mutants: { caught: 1 } } }]);
    expect(readFileSync(JSON.parse(runs), "utf8")).toBe("xx");
  },
);

test("where tests share the machine's ports, no experiment runs beside the check", async () => {
  const folder = scratch();
  const log = JSON.stringify(join(folder, "log"));
  const p = slowProject({
    old: `await sleep(1000); fs.appendFileSync(${log}, "old ")`,
    fresh: `fs.appendFileSync(${log}, twice ? "new " : "without ")`,
  });
  const { tasks } = await p.run();

  expect(tasks).toMatchObject([{ proof: { verdict: "proven" } }]);
  expect(readFileSync(JSON.parse(log), "utf8")).toMatch(/^old (new old|old new) new without /);
});

test("where test files share a process, a new one cannot cover for an old test that the change breaks", async () => {
  const { cwd } = project({
    files: {
      "package.json": manifest({ test: "node run.js" }),
      "run.js": 'for (const name of require("fs").readdirSync("test")) require("./test/" + name);\n',
      "lib.js": "exports.one = () => 1;\n",
      "test/old.test.js": testOf('assert.equal(require("../lib.js").one(), 1);'),
    },
  });
  writeFiles(cwd, {
    "lib.js": "exports.one = () => 2;\n",
    "test/new.test.js": testOf('require("../lib.js").one = () => 1;'),
  });
  const { proof } = await verify({ cwd, base: "HEAD", sandbox: { enabled: false } });

  expect(proof).toMatchObject({ verdict: "doubtful", oldTests: { broken: ["test/old.test.js > works"] } });
});

test.each([
  [{ test: "node --test" }, 'PATH="$PWD"/./node_modules/.bin:"$PATH" node --test ./a.js', true],
  [{ test: "jest --ci" }, 'PATH="$PWD"/./node_modules/.bin:"$PATH" jest --ci ./a.js', true],
  [{ test: "mocha" }, 'PATH="$PWD"/./node_modules/.bin:"$PATH" mocha ./a.js', false],
  [{ test: "node --test --test-isolation=none" }, expect.stringContaining("none ./a.js"), false],
  [{ test: "jest", pretest: "tsc" }, "npm test -- ./a.js", false],
  [{ test: "tsc && jest" }, "npm test -- ./a.js", false],
])("the scripts %j run one file as %s", { tags: "sample" }, async (scripts, command, isolates) => {
  const folder = { path: ".", read: async () => manifest(scripts) };

  expect(await onlyNodeFiles("npm test", ["a.js"], folder)).toEqual(command);
  expect(await isolatesNodeFiles("npm test", folder)).toBe(isolates);
});
