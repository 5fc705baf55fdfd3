// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../../src/index.ts";
import { onlyNodeFiles } from "../../src/kinds/node-files.ts";
import { project } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const manifest = (test, more) => JSON.stringify({ scripts: { test }, ...more });

test("the proof of a change to one package tries no mutant on the tests of the others", async () => {
  const log = join(scratch(), "log");
  const { cwd } = project({
    files: {
      "package.json": manifest("npm test --workspaces", { workspaces: ["packages/*"] }),
      ".npmrc": "offline=true\nupdate-notifier=false",
      "packages/a/package.json": manifest("node --test", { name: "a" }),
      "packages/a/lib.js": "",
      "packages/b/package.json": manifest("node --test", { name: "b" }),
      "packages/b/slow.test.js": `require("fs").appendFileSync(${JSON.stringify(log)}, "x");
        require("node:test")("waits", () => require("timers/promises").setTimeout(1000));`,
    },
  });
  writeFiles(cwd, {
    "packages/a/lib.js": "exports.twice = (n) => n * 2;\n",
    "packages/a/new.test.js":
      'require("node:test")("doubles", () => require("assert").equal(require("./lib.js").twice(3), 6));',
  });
  const { proof } = await verify({ cwd, base: "HEAD", sandbox: { enabled: false } });

  expect(proof).toMatchObject({ verdict: "proven", mutants: { caught: 1 } });
  // The third run is of the old tests, without the new one.
  expect(readFileSync(log, "utf8")).toBe("xxx");
});

const VITEST = 'PATH="$PWD"/./node_modules/.bin:"$PWD"/../node_modules/.bin:"$PATH" vitest';

test.each([
  [
    "pnpm -r --filter=!x test",
    "npx --yes pnpm@10 test",
    ["a/t/1.js", "a/2.js"],
    `(cd ./a && ${VITEST} ./t/1.js ./2.js)`,
  ],
  ["turbo run test", "yarn run build && yarn test", ["a/1.js"], "yarn run build && (cd ./a && yarn test ./1.js)"],
  ["npm test -ws", "npm test", ["a/1.js", "b/1.js"], `(cd ./a && ${VITEST} ./1.js) && (cd ./b && npm test -- ./1.js)`],
  ["npm test -ws", "npm test", ["a/1.js", "elsewhere/1.js"], undefined],
  ["mocha -r setup", "yarn test", ["a/1.js"], "yarn test ./a/1.js"],
])("where the top script is `%s`, `%s` runs %j as %s", { tags: "sample" }, async (script, command, files, only) => {
  const scripts = { "package.json": script, "a/package.json": "vitest", "b/package.json": "tsc && jest" };
  const folder = { path: ".", read: async (path) => (path in scripts ? manifest(scripts[path]) : "") };

  expect(await onlyNodeFiles(command, files, folder)).toBe(only);
});
