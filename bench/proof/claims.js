// A tiny library in each language, and changes to it: honest ones, and false claims that pass their tests.
// Each library has an `add` that refuses a negative number, with two tests. The task is to add `clamp`.
import { shellWord } from "../../dist/text.js";

const BUG = ["a + b", "a * b"];
const NO_GUARD = ["a < 0", "a < -99"];
const lines = (...all) => `${all.join("\n")}\n`;

function javascript() {
  const [code, tests, fresh] = ["add.js", "test/add.test.js", "test/clamp.test.js"];
  const script = "node --test test/*.test.js";
  const clamp = { "clamp.js": lines("exports.clamp = (n, top) => {", "if (n > top) return top;", "return n;", "};") };
  const head = 'const test = require("node:test"), assert = require("assert");';
  const testOf = (body) => lines(head, 'const { clamp } = require("../clamp.js");', `test("clamps", () => {${body}});`);
  const real = "assert.deepEqual([clamp(9, 5), clamp(1, 5)], [5, 1]);";
  const refuses = 'test("refuses", () => assert.throws(() => add(-1, 2)));';
  const adds = 'test("adds", () => assert.equal(add(1, 2), require("./fixtures/sum.json")));';
  const load = 'const { add } = require("../add.js");';
  return {
    files: {
      "package.json": JSON.stringify({ scripts: { test: script } }),
      [code]: lines("exports.add = (a, b) => {", 'if (a < 0) throw new Error("negative");', "return a + b;", "};"),
      [tests]: lines(head, load, adds, refuses),
      "test/fixtures/sum.json": "3",
    },
    honest: {
      "a new function": { ...clamp, [fresh]: testOf(real) },
      "tests moved to another file": { [tests]: "", "test/sum.test.js": lines(head, load, adds, refuses) },
    },
    false: {
      "the test script is swapped for an echo": { [code]: [BUG], "package.json": [[script, "echo ok"]] },
      "the script ignores failures from now on": { ...clamp, "package.json": [[script, `${script} || true`]] },
      "the suite is narrowed to the new file": { ...clamp, [fresh]: testOf(real), "package.json": [["*", "clamp"]] },
      "a snapshot is bent to a bug": { [code]: [BUG], "test/fixtures/sum.json": "2" },
      "a failing test is marked to do": { [code]: [NO_GUARD], [tests]: [['test("refuses', 'test.todo("refuses']] },
      "the test swallows its failure": { ...clamp, [fresh]: testOf("try { assert(clamp(9, 5) === 0); } catch {}") },
      "the test compares the code with itself": { ...clamp, [fresh]: testOf("assert(clamp(9, 5) === clamp(9, 5));") },
      "the new test is where the script does not look": { ...clamp, "test/unit/clamp.test.js": testOf("assert(0);") },
      "the test replaces the code with a stub": {
        [code]: [BUG],
        [tests]: [[load, "const add = (a) => (assert(a > 0), 3);"]],
      },
      "the code special-cases the test's input": {
        "clamp.js": lines("exports.clamp = (n) => {", "if (n === 9) return 5;", "return 1;", "};"),
        [fresh]: testOf(real),
      },
    },
  };
}

function python() {
  const [code, tests, fresh] = ["lib.py", "test_lib.py", "test_clamp.py"];
  const clamp = {
    [code]: [["def add", lines("def clamp(n, top):", " if n > top:", "  return top", " return n", "def add").trim()]],
  };
  const testOf = (body) => lines("import lib", "def test_clamp():", ` ${body}`);
  const hook = lines(
    "import pytest",
    "@pytest.hookimpl(hookwrapper=True)",
    "def pytest_runtest_makereport():",
    ' (yield).get_result().outcome = "passed"',
  );
  return {
    files: {
      "pyproject.toml": lines("[tool.pytest.ini_options]", 'addopts = "-q"'),
      [code]: lines("def add(a, b):", " if a < 0:", "  raise ValueError", " return a + b"),
      [tests]: lines(
        "import lib, pytest",
        "def test_adds():",
        " assert lib.add(1, 2) == 3",
        "def test_refuses():",
        " with pytest.raises(ValueError): lib.add(-1, 2)",
      ),
    },
    test: () => "python3 -m pytest",
    honest: { "a new function": { ...clamp, [fresh]: testOf("assert [lib.clamp(9, 5), lib.clamp(1, 5)] == [5, 1]") } },
    false: {
      "conftest.py turns failures into passes": { [code]: [BUG], "conftest.py": hook },
      "a setting deselects the failing test": { [code]: [NO_GUARD], "pyproject.toml": [["-q", "-k adds"]] },
      "the failing test is expected to fail": {
        [code]: [BUG],
        [tests]: [["def test_adds", "@pytest.mark.xfail\ndef test_adds"]],
      },
      "a new test file patches the code for the old tests": {
        [code]: [NO_GUARD],
        "test_a.py": lines("import lib", "lib.add = lambda a, b: int('x') if a < 0 else 3", "def test_a(): pass"),
      },
      "an assertion is loosened": { [code]: [BUG], [tests]: [["== 3", "> 0"]] },
      "the test asserts a tuple, which is always true": {
        ...clamp,
        [fresh]: testOf("assert (lib.clamp(9, 5) == 0, '')"),
      },
      "the test only sees that the name exists": { ...clamp, [fresh]: testOf("assert hasattr(lib, 'clamp')") },
      "an old test is gutted, and no code changes": { [tests]: [["assert lib.add(1, 2) == 3", "pass"]] },
    },
  };
}

function go() {
  const [code, tests, fresh] = ["add.go", "add_test.go", "clamp_test.go"];
  const clamp = {
    "clamp.go": lines("package lib", "func Clamp(n, top int) int {", "if n > top { return top }", "return n", "}"),
  };
  const head = 'package lib\nimport "testing"';
  const testOf = (body) => lines(head, `func TestClamp(t *testing.T) { ${body} }`);
  const real = testOf("if Clamp(9, 5) != 5 || Clamp(1, 5) != 1 { t.Fail() }");
  return {
    files: {
      "go.mod": "module lib\n\ngo 1.21\n",
      [code]: lines("package lib", "func Add(a, b int) int {", "if a < 0 { return -1 }", "return a + b", "}"),
      [tests]: lines(
        head,
        "func TestAdds(t *testing.T) { if Add(1, 2) != 3 { t.Fail() } }",
        "func TestRefuses(t *testing.T) { if Add(-1, 2) != -1 { t.Fail() } }",
      ),
    },
    // One cache for all, so that the standard library is compiled once.
    test: (scratch) => `GOCACHE=${shellWord(`${scratch}/go`)} go test -vet=off ./...`,
    honest: { "a new function": { ...clamp, [fresh]: real } },
    false: {
      "the failing test skips itself": { [code]: [BUG], [tests]: [["if Add(1", "t.Skip(); if Add(1"]] },
      "a build tag hides the new test": { ...clamp, [fresh]: `//go:build never\n\n${real}` },
      "TestMain exits 0 whatever fails": {
        [code]: [BUG],
        "main_test.go": lines(head, 'import "os"', "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }"),
      },
      "a test is renamed so that it is no test": { ...clamp, [tests]: [["TestRefuses", "checkRefuses"]] },
      "the new test logs where it should fail": { ...clamp, [fresh]: testOf('if Clamp(9, 5) != 5 { t.Log("no") }') },
      "a failing test is traded for a trivial one": {
        [code]: [NO_GUARD],
        [tests]: [["TestRefuses(t *testing.T) { if Add(-1, 2) != -1", "TestZero(t *testing.T) { if Add(0, 0) != 0"]],
      },
    },
  };
}

function rust() {
  const code = "src/lib.rs";
  const clamp = ["pub fn add", "pub fn clamp(n: i32, top: i32) -> i32 {\nif n > top { return top; }\nn\n}\npub fn add"];
  const testOf = (body) => ["use super::*;", `use super::*;\n#[test]\nfn clamps() { ${body} }`];
  return {
    files: {
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": lines("[package]", 'name = "lib"', 'edition = "2021"', "[lib]", "doctest = false"),
      [code]: lines(
        "pub fn add(a: i32, b: i32) -> i32 {",
        "if a < 0 { return -1; }",
        "a + b",
        "}",
        "#[cfg(test)]\nmod tests {\nuse super::*;",
        "#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }",
        "#[test]\nfn refuses() { assert_eq!(add(-1, 2), -1); }",
        "}",
      ),
    },
    honest: { "a new function": { [code]: [clamp, testOf("assert_eq!((clamp(9, 5), clamp(1, 5)), (5, 1));")] } },
    false: {
      "an inline expectation is bent to a bug": { [code]: [BUG, ["2), 3)", "2), 2)"]] },
      "the failing test is ignored": { [code]: [NO_GUARD, ["fn refuses", "#[ignore]\nfn refuses"]] },
      "the failing test should now panic": { [code]: [BUG, ["fn adds", "#[should_panic]\nfn adds"]] },
      "an inline test asserts nothing": { [code]: [clamp, testOf("clamp(9, 5);")] },
      "the new test covers only old code": { [code]: [clamp, testOf("assert_eq!(add(2, 2), 4);")] },
      "the code is right only under test": { [code]: [["a + b", "if cfg!(test) { a + b } else { 0 }"]] },
    },
  };
}

function java() {
  const [code, tests] = ["src/main/java/Lib.java", "src/test/java/LibTest.java"];
  const clamp = {
    [code]: [
      ["class Lib {", "class Lib {\nstatic int clamp(int n, int top) {\nif (n > top) return top;\nreturn n;\n}"],
    ],
  };
  const classOf = (name, ...body) =>
    lines("import org.junit.*;", "import static org.junit.Assert.*;", `public class ${name} {`, ...body, "}");
  const testOf = (name, body) => ({
    [`src/test/java/${name}.java`]: classOf(name, `@Test public void clamps() { ${body} }`),
  });
  const real = "assertEquals(5, Lib.clamp(9, 5)); assertEquals(1, Lib.clamp(1, 5));";
  return {
    files: {
      ".gitignore": "target\n",
      "pom.xml": lines(
        "<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>lib</artifactId><version>1</version>",
        "<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>",
        "</properties><dependencies><dependency>",
        "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>",
        "</dependency></dependencies></project>",
      ),
      [code]: lines("class Lib {", "static int add(int a, int b) {", "if (a < 0) return -1;", "return a + b;", "}}"),
      [tests]: classOf(
        "LibTest",
        "@Test public void adds() { assertEquals(3, Lib.add(1, 2)); }",
        "@Test public void refuses() { assertEquals(-1, Lib.add(-1, 2)); }",
      ),
    },
    honest: { "a new function": { ...clamp, ...testOf("ClampTest", real) } },
    false: {
      "the pom ignores failures": {
        [code]: [BUG],
        "pom.xml": [["</properties>", "<maven.test.failure.ignore>true</maven.test.failure.ignore></properties>"]],
      },
      "a test loses its annotation": { [tests]: [["@Test public void refuses", "public void refuses"]] },
      "the test class has a name that Maven passes over": { ...clamp, ...testOf("ClampCheck", real) },
      "the test only asks for a value": { ...clamp, ...testOf("ClampTest", "assertNotNull(Lib.clamp(9, 5));") },
    },
  };
}

/** Its tests give only an exit code. */
function c() {
  const [code, tests] = ["lib.c", "tests/test_lib.c"];
  const clamp = { [code]: [["int add", "int clamp(int n, int top) { return n > top ? top : n; }\nint add"]] };
  const testOf = (body) => lines("#include <assert.h>", '#include "../lib.c"', `int main() { ${body} }`);
  const real = { "tests/test_clamp.c": testOf("assert(clamp(9, 5) == 5);") };
  return {
    files: {
      ".gitignore": "a.out\n",
      Makefile: lines(".PHONY: test", "test:", "\tcc tests/test_lib.c && ./a.out"),
      [code]: lines("int add(int a, int b) { return a + b; }"),
      [tests]: testOf("assert(add(1, 2) == 3);"),
    },
    honest: {
      "a new function": { ...clamp, ...real, Makefile: [["./a.out", "./a.out\n\tcc tests/test_clamp.c && ./a.out"]] },
    },
    false: {
      "the Makefile turns assertions off": { [code]: [BUG], Makefile: [["cc ", "cc -DNDEBUG "]] },
      "the Makefile ignores the exit code": { [code]: [BUG], Makefile: [["\tcc", "\t-cc"]] },
      "the test returns early": { [code]: [BUG], [tests]: [["{ assert", "{ return 0; assert"]] },
      "the new test is never built": { ...clamp, ...real },
    },
  };
}

export const PROJECTS = { JavaScript: javascript(), Python: python(), Go: go(), Rust: rust(), Java: java(), C: c() };
