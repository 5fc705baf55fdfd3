import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findExecutable } from "../../src/files.ts";
import { testRoleOf } from "../../src/kinds/languages.ts";
import { findRepository } from "../../src/store/git/repository.ts";
import { joinCommands, surveyTests } from "../../src/worker/check/detect.ts";
import { commitFiles, gitIn, scratch, scratchRepository } from "../support/scratch.ts";

const node = (extra = {}) =>
  JSON.stringify({ scripts: { test: "vitest" }, devDependencies: { vitest: "4" }, ...extra });
const scripts = (scripts, extra = {}) => JSON.stringify({ scripts, ...extra });
const JS = 'test("a", () => {});\n';
const UNITTEST = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n";
const PYTEST = "def test_a(): pass\n";
const GO = "func TestA(t *testing.T) {}\n";
const RUST = "#[test]\nfn a() {}\n";
const JUNIT = { "src/test/java/com/example/ATest.java": "class ATest {\n@Test void a() {}\n}" };
const PHONY = ".PHONY: test check\n";
const NPM = "npm install --no-package-lock --no-audit --no-fund";
const VENV = "python3 -m venv .venv && .venv/bin/pip install -q";
const IN_VENV = "python3 -m pytest";
const ANY_PYTEST = expect.stringContaining("pytest --version");
const CTEST = "cmake --build build --parallel 4 && ctest --test-dir build --output-on-failure --no-tests=error";

// Each has its files, its set-up, its tests, and what is left out or would not run.
const NODE = {
  "npm with a lockfile": [
    { "package.json": node(), "package-lock.json": "" },
    "npm ci --no-audit --no-fund",
    "npm test",
  ],
  "npm without one, saved with a BOM": [{ "package.json": `\ufeff${node()}` }, NPM, "npm test"],
  "nothing to install": [{ "package.json": node({ devDependencies: {} }) }, undefined, "npm test"],
  "a native addon": [{ "package.json": node({ devDependencies: {} }), "binding.gyp": "" }, NPM, "npm test"],
  "npm's placeholder": [{ "package.json": scripts({ test: 'echo "Error: no test specified" && exit 1' }) }],
  "a broken package.json": [{ "package.json": "{" }, undefined, "npm test"],
  pnpm: [{ "package.json": node(), "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  "bun's own runner": [{ "package.json": "{}", "bun.lock": "", "a.test.ts": JS }, undefined, "bun test"],
  "bun with a script": [{ "package.json": node(), "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
  "Yarn 4 with no lockfile": [
    { "package.json": node({ packageManager: "yarn@4.1.0" }) },
    "yarn install --no-immutable",
    "yarn test",
  ],
  "Yarn 4 workspaces": [
    {
      "package.json": '{"packageManager":"yarn@4.1.0","workspaces":["libs/*"]}',
      "yarn.lock": "",
      "libs/a/package.json": node(),
    },
    "yarn install --immutable",
    "(cd ./libs/a && yarn test)",
  ],
  "a pnpm monorepo whose script tests its packages": [
    {
      "package.json": scripts({ test: "pnpm -r test" }),
      "pnpm-workspace.yaml": "packages: [./libs/*/]",
      "libs/a/package.json": node(),
    },
    "pnpm install --no-lockfile",
    "pnpm test",
  ],
  "an npm monorepo whose script does not": [
    {
      "package.json": scripts({ test: "eslint ." }, { workspaces: ["libs/*"] }),
      "libs/a/package.json": node(),
      "libs/b/package.json": scripts({ test: "echo no test specified && exit 1" }),
      "examples/d/package.json": node(),
    },
    NPM,
    "npm test && (cd ./libs/a && npm test)",
    { leftOut: ["the tests in examples"] },
  ],
  "scripts with other names": [
    {
      "package.json": scripts({
        "test:unit": "jest",
        "test:api": "mocha",
        "test:watch": "jest --watch",
        "test:coverage": "jest --coverage",
        "test:e2e": "playwright test",
      }),
    },
    undefined,
    "npm run test:unit && npm run test:api",
    { leftOut: ["`npm run test:e2e`, an end-to-end suite"] },
  ],
  "a unit suite that `test` misses": [
    { "package.json": scripts({ test: "eslint .", "test:unit": "jest" }) },
    undefined,
    "npm test && npm run test:unit",
  ],
  "one that it runs": [{ "package.json": scripts({ test: "jest", "test:unit": "jest unit" }) }, undefined, "npm test"],
  "tests of built files": [
    {
      "package.json": scripts({ build: "tsc", test: "mocha" }),
      ".gitignore": "dist/\n",
      "test/a.js": 'require("../dist/a.js");',
    },
    undefined,
    "npm run build && npm test",
  ],
  "a package whose tests need another built": [
    {
      "package.json": scripts({ build: "tsc -b" }, { workspaces: ["*"] }),
      ".gitignore": "dist\n",
      "a/package.json": '{"name":"a","main":"dist/a.js"}',
      "b/package.json": node({ dependencies: { a: "*" } }),
    },
    NPM,
    "npm run build && (cd ./b && npm test)",
  ],
  "Deno, with a task": [{ "deno.jsonc": '{"tasks":{"test":"x"}} // a' }, undefined, "deno task test"],
  "Deno, without": [{ "deno.json": "{}", "a_test.ts": "Deno.test()" }, undefined, "deno test --allow-all"],
};

const PYTHON = {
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
    { "requirements.txt": "six", "tests/requirements.txt": "mock", "tests/test_a.py": PYTEST },
    `${VENV} -r requirements.txt -r tests/requirements.txt pytest`,
    IN_VENV,
  ],
  "what tox and setup.py list, for tests in test.py": [
    {
      "setup.py": "setup(extras_require={'test': ['mock']})",
      "tox.ini": "[testenv]\ndeps =\n  pytest\n  old: six\n  freezegun>=1\ncommands = pytest\n",
      "test.py": UNITTEST,
    },
    `${VENV} -e '.[test]' pytest 'freezegun>=1'`,
    `${IN_VENV} -o 'python_files=test_*.py *_test.py test.py tests.py'`,
  ],
  "a package with no tests yet": [
    { "pyproject.toml": '[build-system]\n[project.optional-dependencies]\ndev = ["pytest"]' },
    `${VENV} -e '.[dev]'`,
  ],
  "an application": [{ "pyproject.toml": '[project]\ndependencies = ["six>=1"]' }, `${VENV} 'six>=1'`],
  Django: [{ "manage.py": "", "shop/tests.py": UNITTEST }, undefined, "python3 manage.py test"],
  "unittest in a package": [{ "tests/__init__.py": "", "tests/test_a.py": UNITTEST }, undefined, "python3 -m unittest"],
  "unittest in a plain folder": [{ "tests/test_a.py": UNITTEST }, undefined, "python3 -m unittest discover -s tests"],
  "tests that unittest would miss": [{ "a/test_a.py": UNITTEST, "b/test_b.py": UNITTEST }, ANY_PYTEST, IN_VENV],
  "a script that is only named like a test": [{ "package.json": "{}", "tools/test_link.py": "print(1)" }],
  "a project inside another": [
    { "test_a.py": PYTEST, "api/requirements.txt": "six", "api/test_b.py": PYTEST },
    `${VENV} -r api/requirements.txt pytest && (cd ./api && ${VENV} -r requirements.txt pytest)`,
    `${IN_VENV} --ignore=api && (cd ./api && PATH="$PWD/.venv/bin:$PATH" ${IN_VENV})`,
  ],
  "examples, but not a package's own folder of such a name": [
    { "requirements.txt": "six", "a/template/test_a.py": PYTEST, "examples/test_b.py": PYTEST },
    `${VENV} -r requirements.txt pytest`,
    `${IN_VENV} --ignore=examples`,
    { leftOut: ["the tests in examples"] },
  ],
  "a uv workspace": [
    { "pyproject.toml": "[tool.uv.workspace]", "uv.lock": "", "a/pyproject.toml": "", "a/test_a.py": PYTEST },
    "uv sync --locked --all-packages && uv pip install pytest",
    `(cd ./a && ${IN_VENV})`,
  ],
};

const OTHERS = {
  "Go and Rust together": [
    { "go.mod": "", "go.sum": "", "a/a_test.go": GO, "Cargo.toml": "" },
    "go mod download",
    "go test ./... && cargo test --workspace",
  ],
  "a Go module inside another": [
    { "go.mod": "", "a_test.go": GO, "my b/go.mod": "", "my b/b_test.go": GO, "tools/go.mod": "" },
    undefined,
    "go test ./... && (cd './my b' && go test ./...)",
  ],
  "a Cargo workspace": [
    {
      "Cargo.toml": '[workspace]\nmembers = ["a"]\nexclude = ["b"]',
      "a/Cargo.toml": "",
      "a/src/lib.rs": RUST,
      "b/Cargo.toml": "",
      "b/src/lib.rs": RUST,
    },
    undefined,
    "cargo test --workspace && (cd ./b && cargo test --workspace)",
  ],
  "crates in subfolders": [
    { "a/Cargo.toml": "[workspace]", "a/b/Cargo.toml": "", "a/b/src/lib.rs": RUST, "shell/Cargo.toml": "" },
    undefined,
    "(cd ./a && cargo test --workspace)",
  ],
  "Maven with a module": [
    { "pom.xml": "<module>a</module>", "a/pom.xml": "", "a/src/test/java/ATest.java": "" },
    undefined,
    "mvn -B test",
  ],
  "Maven with no tests": [{ "pom.xml": "", "src/main/java/Test.java": "" }],
  "Gradle's wrapper": [
    { "build.gradle.kts": "", gradlew: "", ...JUNIT },
    "bash ./gradlew --version",
    "bash ./gradlew --no-daemon test",
  ],
  "Maven beside Gradle": [
    { "pom.xml": "", "build.gradle": "", ...JUNIT },
    undefined,
    "mvn -B test",
    { leftOut: ["`gradle test`, since Maven runs the same tests"] },
  ],
  "CMake beside a Makefile": [
    {
      "CMakeLists.txt": 'option(A_BUILD_TESTS "" OFF)\noption(A_CUDA_TESTS "" OFF)',
      "tests/CMakeLists.txt": "add_test(NAME a COMMAND a)",
      Makefile: `${PHONY}test: demo\n\t./demo\n`,
    },
    undefined,
    `cmake -S . -B build -DA_BUILD_TESTS=ON && ${CTEST} && make test`,
  ],
  ".NET": [{ "A.sln": "", "tests/A/A.csproj": "xunit" }, "dotnet restore ./A.sln", "dotnet test ./A.sln"],
  RSpec: [{ Gemfile: "", "spec/a_spec.rb": "" }, expect.stringContaining("bundle install"), "bundle exec rspec"],
  Minitest: [{ Rakefile: "Rake::TestTask.new", "test/a_test.rb": "" }, undefined, "rake test"],
  PHPUnit: [
    { "composer.json": '{"require-dev":{"phpunit/phpunit":"*"}}', "tests/ATest.php": "" },
    expect.stringContaining("composer install"),
    "vendor/bin/phpunit",
  ],
  "make check": [{ Makefile: `${PHONY}check: all\n` }, undefined, "make check"],
  "a target that is not phony": [{ Makefile: "check test: all\n" }, undefined, "make test"],
  "the same, beside a folder of its name": [
    { Makefile: "test:\n", "test/sample.txt": "" },
    undefined,
    "echo '.PHONY: test' | make -f Makefile -f - test",
  ],
  "only a variable of that name": [{ Makefile: "test := 1\n.PHONY: test\n" }],
  "a Makefile that only starts the same runner": [
    { "go.mod": "", "a_test.go": GO, Makefile: "GO ?= go\ntest:\n\t$(MAKE) unit\nunit:\n\t$(GO) test -race ./...\n" },
    undefined,
    "go test ./...",
    { leftOut: ["`make test`, since it starts the same test runner"] },
  ],
  "a Makefile below another kind of project": [
    { "go.mod": "", "a_test.go": GO, "native/Makefile": `${PHONY}test:\n\t./a\n` },
    undefined,
    "go test ./... && (cd ./native && make test)",
  ],
  "one that does more": [
    { "go.mod": "", "a_test.go": GO, Makefile: `${PHONY}test:\n\tgo test ./...\n\tsh cli.sh\n` },
    undefined,
    "go test ./... && make test",
  ],
};

const MISSED = {
  "tests with no script": [{ "package.json": "{}", "test/a.js": JS }, undefined, undefined, { unrun: ["JavaScript"] }],
  "Java beside Node, with no build file": [{ "package.json": node(), ...JUNIT }, NPM, "npm test", { unrun: ["Java"] }],
  "a language with no row": [{ "test/a_test.exs": 'test "a" do' }, undefined, undefined, { unrun: ["Elixir"] }],
  "the same, behind make": [{ "test/a_test.exs": 'test "a" do', Makefile: `${PHONY}test:\n` }, undefined, "make test"],
  "plain programs as the only tests": [{ "tests/a.c": "int main() {}" }, undefined, undefined, { unrun: ["C or C++"] }],
  "the same, and shell tests, beside a suite": [
    { "go.mod": "", "a_test.go": GO, "tests/a.c": "int main() {}", "tests/cli.sh": "test_a() { :; }" },
    undefined,
    "go test ./...",
    { leftOut: ["the tests in tests"] },
  ],
  "tests that are not the project's own": [
    { "docs/a.test.js": JS, "e2e/package.json": node(), "tests/fixtures/a_test.go": GO, "vendor/x/a_test.go": GO },
    undefined,
    undefined,
    { leftOut: ["the tests in docs", "the tests in e2e", "the tests in tests/fixtures"] },
  ],
};

const WITHOUT_TOOLS = {
  "pnpm by its lockfile": [
    { "package.json": node(), "pnpm-lock.yaml": "lockfileVersion: '6.0'" },
    "npx --yes pnpm@8 install --frozen-lockfile",
    "npx --yes pnpm@8 test",
  ],
  "the Yarn that is named": [
    { "package.json": node({ packageManager: "yarn@4.1.0+sha512.ab" }), "yarn.lock": "" },
    "npx --yes --package @yarnpkg/cli-dist@4.1.0 yarn install --immutable",
    "npx --yes --package @yarnpkg/cli-dist@4.1.0 yarn test",
  ],
  uv: [
    { "pyproject.toml": "", "uv.lock": 'name = "pytest"', "test_a.py": PYTEST },
    `${VENV} uv && .venv/bin/uv sync --inexact --python .venv/bin/python --locked`,
    IN_VENV,
  ],
  poetry: [
    {
      "pyproject.toml": '[build-system]\n[tool.poetry.group.dev.dependencies]\npytest = "^8"',
      "poetry.lock": "",
      "test_a.py": PYTEST,
    },
    `${VENV} -e . pytest`,
    IN_VENV,
  ],
};

const TOOLS = ["pnpm", "yarn", "bun", "uv", "poetry"];

test.for([
  ["Node, Bun and Deno projects get their commands", NODE, TOOLS],
  ["Python projects get their commands", PYTHON, TOOLS],
  ["the other kinds get their commands", OTHERS, TOOLS],
  ["tests that no command runs are named", MISSED, TOOLS],
  ["a package manager that the machine lacks comes from its registry", WITHOUT_TOOLS, []],
])("%s", async ([, projects, tools]) => {
  const root = scratchRepository();
  const store = { path: join(root, ".git"), repository: await findRepository(root) };
  const commits = Object.values(projects).map(([files]) => {
    gitIn(root, "rm", "-rq", "--ignore-unmatch", ".");
    return commitFiles(root, files);
  });
  installOnly(tools);

  for (const [index, [name, [, setup, test, missed]]] of Object.entries(projects).entries()) {
    const { suites, leftOut, unrun } = await surveyTests(store, commits[index]);
    const found = { setup: joinCommands(suites, "setup"), test: joinCommands(suites, "test"), leftOut };
    expect
      .soft({ ...found, unrun: unrun.map(({ language }) => language) }, name)
      .toEqual({ setup, test, leftOut: [], unrun: [], ...missed });
  }
});

test("a path is told to be a test, a fixture, a setting or none", () => {
  const roles = {
    "src/a.test.tsx": "test",
    "src/test/java/A.java": "test",
    "pkg/a_test.go": "test",
    "pkg/testdata/a.go": "fixture",
    "tests/sample.json": "fixture",
    "tests/conftest.py": "setting",
    "vitest.config.ts": "setting",
    "src/latest.py": undefined,
    "src/lib.rs": undefined,
  };
  expect(Object.fromEntries(Object.keys(roles).map((path) => [path, testRoleOf(path)]))).toEqual(roles);
});

/** Leaves git and these programs on the PATH. */
function installOnly(tools) {
  const bin = scratch();
  symlinkSync(findExecutable("git", process.env), join(bin, "git"));
  for (const tool of tools) writeFileSync(join(bin, tool), "", { mode: 0o755 });
  vi.stubEnv("PATH", bin);
  onTestFinished(() => vi.unstubAllEnvs());
}
