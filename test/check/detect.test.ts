import { join } from "node:path";
import { expect, test } from "vitest";
import { detectSuites, joinCommands } from "../../src/check/detect.ts";
import { findRepository } from "../../src/git/repository.ts";
import { commitFiles, gitIn, scratchRepository } from "../support/scratch.ts";

const node = (extra = {}) =>
  JSON.stringify({ scripts: { test: "vitest" }, devDependencies: { vitest: "4" }, ...extra });
const UNITTEST = "import unittest\nclass A(unittest.TestCase): pass\n";
const PYTEST = "def test_a(): pass\n";
const VENV = "python3 -m venv .venv && .venv/bin/pip install -q";
const IN_VENV = ".venv/bin/python -m pytest";

const PROJECTS = {
  "npm with a lockfile": [
    { "package.json": node(), "package-lock.json": "" },
    "npm ci --no-audit --no-fund",
    "npm test",
  ],
  "npm without one, saved with a BOM": [
    { "package.json": `\ufeff${node()}` },
    "npm install --no-package-lock --no-audit --no-fund",
    "npm test",
  ],
  "nothing to install": [{ "package.json": node({ devDependencies: {} }) }, undefined, "npm test"],
  "npm's placeholder": [{ "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }],
  "a broken package.json": [{ "package.json": "{" }, undefined, "npm test"],
  pnpm: [{ "package.json": node(), "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  "yarn 4": [
    { "package.json": node({ packageManager: "yarn@4.1.0" }), "yarn.lock": "" },
    "yarn install --immutable",
    "yarn test",
  ],
  bun: [{ "package.json": node(), "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
  "a pnpm monorepo whose packages have the tests": [
    { "package.json": "{}", "pnpm-workspace.yaml": "packages: [./libs/*/]", "libs/a/package.json": node() },
    "pnpm install --no-lockfile",
    "pnpm -r run --if-present test",
  ],
  "an npm monorepo with a package that builds, and one with npm's placeholder": [
    {
      "package.json": '{"workspaces":["libs/*","!libs/c"]}',
      "libs/a/package.json": node(),
      "libs/b/package.json": '{"scripts":{"prepare":"tsc","test":"echo no test specified && exit 1"}}',
      "libs/c/package.json": node(),
      "examples/d/package.json": node(),
    },
    "npm install --no-package-lock --no-audit --no-fund",
    "npm run test -w ./libs/a --if-present",
    "npm run prepare --workspaces --if-present",
  ],
  "a stray Python script": [{ "package.json": "{}", "tools/test_x.py": PYTEST }],
  uv: [
    { "pyproject.toml": '[dependency-groups]\ntest = ["pytest"]', "uv.lock": 'name = "pytest"', "test_a.py": PYTEST },
    "uv sync --locked --group test",
    IN_VENV,
  ],
  poetry: [
    { "pyproject.toml": "", "poetry.lock": 'name = "pytest"', "test_a.py": PYTEST },
    "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
    IN_VENV,
  ],
  requirements: [
    { "requirements.txt": "six", "tests/test_a.py": PYTEST },
    `${VENV} -r requirements.txt pytest`,
    IN_VENV,
  ],
  "a Python package with no tests yet": [
    { "pyproject.toml": '[build-system]\n[project.optional-dependencies]\ndev = ["pytest"]' },
    `${VENV} -e '.[dev]'`,
  ],
  "a Python application": [{ "pyproject.toml": '[project]\ndependencies = ["six>=1"]' }, `${VENV} 'six>=1'`],
  "unittest in a package": [{ "tests/__init__.py": "", "tests/test_a.py": UNITTEST }, undefined, "python3 -m unittest"],
  "unittest in a plain folder": [{ "tests/test_a.py": UNITTEST }, undefined, "python3 -m unittest discover -s tests"],
  "tests that unittest would miss": [
    { "a/test_a.py": UNITTEST, "b/test_b.py": UNITTEST },
    expect.stringContaining("pytest"),
    "python3 -m pytest",
  ],
  "Go and Rust together": [
    { "go.mod": "", "go.sum": "", "a/a_test.go": "", "Cargo.toml": "" },
    "go mod download",
    "go test ./... && cargo test --workspace",
  ],
  "a Makefile": [{ Makefile: "check test: all\n" }, undefined, "make test"],
  "a Makefile with only a variable of that name": [{ Makefile: "test := 1\n.PHONY: test\n" }],
};

test("each kind of project gets its commands, as one history passes through them all", async () => {
  const root = scratchRepository();
  const store = { path: join(root, ".git"), repository: await findRepository(root) };
  for (const [name, [files, setup, test, rebuild]] of Object.entries(PROJECTS)) {
    gitIn(root, "rm", "-rq", "--ignore-unmatch", ".");
    const suites = await detectSuites(store, commitFiles(root, files));
    const commands = ["setup", "test", "rebuild"].map((step) => joinCommands(suites, step));
    expect.soft(commands, name).toEqual([setup, test, rebuild]);
  }
});
