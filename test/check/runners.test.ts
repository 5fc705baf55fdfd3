// Each runner is the real one. Those that are not on this machine's PATH are skipped.
import { spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { createChecker } from "../../src/worker/check/checker.ts";
import { scratchPool } from "../support/workspaces.ts";

const ALL = Boolean(process.env.DEPUTANT_TEST_RUNNERS);
const jsTests = (head) => `${head}
describe("sum", () => {
  it("adds", () => {});
  it("breaks", () => { throw new Error("no"); });
  it.skip("waits", () => {});
});`;
const jsResults = (file, joint = " > ") => ({
  [`${file} > sum${joint}adds`]: "passed",
  [`${file} > sum${joint}breaks`]: "failed",
  [`${file} > sum${joint}waits`]: "skipped",
});
const PYTHON = `import unittest
class Sum(unittest.TestCase):
    def test_adds(self): pass
    def test_breaks(self):
        with self.subTest(1): self.fail()
    @unittest.skip("later")
    def test_waits(self): pass
`;
const pythonResults = (joint) => ({
  [`test_a.py > Sum${joint}test_adds`]: "passed",
  [`test_a.py > Sum${joint}test_breaks`]: "failed",
  [`test_a.py > Sum${joint}test_waits`]: "skipped",
});
const JAVA = {
  "src/test/java/SumTest.java": `import org.junit.*;
public class SumTest {
  @Test public void adds() {}
  @Test public void breaks() { Assert.fail(); }
  @Test @Ignore public void waits() {}
}`,
};
const JAVA_RESULTS = { "SumTest > adds": "passed", "SumTest > breaks": "failed", "SumTest > waits": "skipped" };

// `slow` ones compile or download, and run only with DEPUTANT_TEST_RUNNERS=1, which `npm run test:projects` sets.
const RUNNERS = {
  "node:test": {
    needs: "node",
    command: "node --test --test-reporter=dot a.test.js b.test.js",
    files: { "a.test.js": jsTests('const { describe, it } = require("node:test");'), "b.test.js": "(" },
    results: { ...jsResults("a.test.js"), "b.test.js": "unloaded" },
  },
  Vitest: {
    needs: "node",
    command: `${resolve("node_modules/.bin/vitest")} run --globals && test -s own.xml`,
    files: {
      "a.test.js": jsTests(""),
      "b.test.js": "(",
      "vitest.config.mjs": 'export default { test: { reporters: [["junit", { outputFile: "own.xml" }]] } };',
    },
    results: { ...jsResults("a.test.js"), "b.test.js": "unloaded" },
  },
  Jest: {
    needs: "jest",
    command: "npm test",
    files: {
      "package.json": '{"scripts":{"test":"NODE_OPTIONS=--no-warnings jest"}}',
      "a.test.js": jsTests(""),
      "b.test.js": "(",
    },
    results: { ...jsResults("a.test.js"), "b.test.js": "unloaded" },
  },
  Mocha: {
    needs: "mocha",
    command: "mocha --reporter dot --bail --exit --no-warnings",
    files: { "test/a.js": jsTests("") },
    results: jsResults("test/a.js", " "),
  },
  TAP: {
    needs: "tape",
    stops: true,
    command: "tape a.js",
    files: {
      "a.js": `require(require("fs").realpathSync(process.argv[1]) + "/../..")("sum", (t) => {
        t.pass("adds"); t.fail("breaks"); t.skip("waits"); t.end();
      });`,
    },
    results: { "sum > adds": "passed", "sum > breaks": "failed", "sum > waits": "skipped" },
  },
  pytest: {
    needs: "pytest",
    command: "PYTHONPATH=src pytest --continue-on-collection-errors",
    files: { "test_a.py": PYTHON.replace("with self.subTest(1): ", ""), "test_b.py": "(" },
    results: { ...pythonResults("::"), "test_b.py": "unloaded" },
  },
  unittest: {
    needs: "python3",
    command: "python3 -m unittest --failfast",
    files: { "test_a.py": PYTHON, "test_b.py": "(" },
    results: { ...pythonResults("."), test_b: "unloaded" },
  },
  Go: {
    needs: "go",
    slow: true,
    command: "go test ./...",
    files: {
      "go.mod": "module m\ngo 1.20\n",
      "a_test.go": `package m
import "testing"
func TestAdds(t *testing.T) {}
func TestBreaks(t *testing.T) { t.Fatal("no") }
func TestWaits(t *testing.T) { t.Skip() }`,
      "b/b_test.go": "package b\nvar x int = y\n",
    },
    results: { "m > TestAdds": "passed", "m > TestBreaks": "failed", "m > TestWaits": "skipped", "m/b": "unloaded" },
  },
  Cargo: {
    needs: "cargo",
    slow: true,
    command: "cargo test --workspace",
    files: {
      "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\n',
      "src/lib.rs": "#[test] fn adds() {}",
      "tests/a.rs": "#[test] fn breaks() { panic!() }\n#[test] #[ignore] fn waits() {}",
    },
    results: { "m > adds": "passed", "tests/a.rs > a > breaks": "failed", "tests/a.rs > a > waits": "skipped" },
  },
  CTest: {
    needs: "ctest",
    slow: true,
    command: "cmake -B build && ctest --test-dir build",
    files: {
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.21)
project(m NONE)
enable_testing()
add_test(adds true)
add_test(breaks false)
add_test(waits true)
set_tests_properties(waits PROPERTIES DISABLED TRUE)
add_test(unbuilt nowhere)`,
    },
    results: { adds: "passed", breaks: "failed", waits: "skipped", unbuilt: "unloaded" },
  },
  Maven: {
    needs: "mvn",
    slow: true,
    command: "mvn -B -q test",
    files: {
      ...JAVA,
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>m</groupId><artifactId>m</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
</project>`,
    },
    results: JAVA_RESULTS,
  },
  Gradle: {
    needs: "gradle",
    slow: true,
    stops: true,
    command: "gradle --no-daemon test",
    files: {
      ...JAVA,
      "build.gradle":
        'plugins { id "java" }\nrepositories { mavenCentral() }\ndependencies { testImplementation "junit:junit:4.13.2" }',
    },
    results: JAVA_RESULTS,
  },
};

for (const [name, { needs, slow, stops, command, files, results }] of Object.entries(RUNNERS)) {
  test(`${name} gives a result for each test, and can go on past a failure`, { timeout: 300_000 }, async ({ skip }) => {
    skip(Boolean(slow) && !ALL, "left to npm run test:projects");
    skip(spawnSync("sh", ["-c", `command -v ${needs}`]).status !== 0, `${needs} is not installed`);
    const world = await scratchPool(files);
    const checker = createChecker({
      ...world,
      runId: "run",
      timeoutMs: 240_000,
      concurrency: 1,
      logFolder: join(world.state, "logs"),
      setup: "",
      test: `${command} && echo went on`,
    });
    const [{ run, tests, broke }] = await checker.runTests({ commit: world.base });

    const statuses = tests.map(({ name, status, loadError }) => [name, loadError ? "unloaded" : status]);
    expect(Object.fromEntries(statuses), run.output).toEqual(results);
    expect({ passed: run.passed, broke, wentOn: run.output.endsWith("went on") }, run.output).toEqual({
      passed: false,
      broke: false,
      wentOn: !stops,
    });
  });
}
