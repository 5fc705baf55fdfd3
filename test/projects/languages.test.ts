// A small project in each language, with a dependency from its registry, run with no settings in the sandbox.
import { execFileSync } from "node:child_process";
import { afterAll, expect, test } from "vitest";
import { planOf, project, statuses } from "../support/project.ts";

const GO_SUM = `github.com/google/uuid v1.6.0 h1:NIvaJDMOsjHA8n1jAhLSgzrAzy1Hgr+hNrb57e+94F0=
github.com/google/uuid v1.6.0/go.mod h1:TIyPZe4MgqvfeYDBFedMoGGpEw/LqOeaOT+nhxU+yHo=
`;

const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>sum</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>
  </dependencies>
</project>
`;

// The first file of each holds the code, in which `a + b` is what its one test checks.
const PROJECTS = {
  Node: {
    "sum.js": "exports.sum = (a, b) => a + b;\n",
    "package.json": JSON.stringify({ scripts: { test: "mocha" }, devDependencies: { mocha: "10.8.2" } }),
    "test/sum.js": 'it("adds_up", () => require("assert").equal(require("../sum.js").sum(1, 2), 3));\n',
  },
  Python: {
    "total.py": "import six\n\ndef total(a, b):\n    return six.text_type(a + b)\n",
    "requirements.txt": "six==1.16.0\n",
    "test_total.py": 'from total import total\n\ndef test_adds_up():\n    assert total(1, 2) == "3"\n',
  },
  Go: {
    "sum.go": 'package sum\n\nimport _ "github.com/google/uuid"\n\nfunc Sum(a, b int) int { return a + b }\n',
    "go.mod": "module example.com/sum\n\ngo 1.19\n\nrequire github.com/google/uuid v1.6.0\n",
    "go.sum": GO_SUM,
    "sum_test.go":
      'package sum\n\nimport "testing"\n\nfunc Test_adds_up(t *testing.T) { if Sum(1, 2) != 3 { t.Fail() } }\n',
  },
  Rust: {
    "src/lib.rs": "pub fn sum(a: i32, b: i32) -> String { itoa::Buffer::new().format(a + b).into() }\n",
    "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\nitoa = "=1.0.11"\n',
    "tests/sum.rs": '#[test]\nfn adds_up() { assert_eq!(sum::sum(1, 2), "3"); }\n',
  },
  Java: {
    "src/main/java/Sum.java": "class Sum { static int of(int a, int b) { return a + b; } }\n",
    "pom.xml": POM,
    "src/test/java/SumTest.java":
      "public class SumTest { @org.junit.Test public void adds_up() { org.junit.Assert.assertEquals(3, Sum.of(1, 2)); } }\n",
  },
};

// Go makes its downloads read-only, which would keep the home folder from being removed.
afterAll(() => void execFileSync("chmod", ["-R", "u+w", process.env.HOME]));

test.for(Object.entries(PROJECTS))(
  "%s: a harmless task lands, and one that breaks the code does not",
  async ([, files]) => {
    const [source] = Object.keys(files);
    const p = project({
      files,
      plan: planOf("", `Files: \`${source}\`\nDepends on: 1`),
      data: { [source]: files[source].replace("a + b", "a - b") },
      script: ({ role, task, data, done }) => (role === "builder" && task === "2" ? done(data) : undefined),
    });

    const result = await p.run({ sandbox: { writable: [p.agent.folder] }, maxRounds: 1 });

    expect(statuses(result)).toEqual({ 1: "landed", 2: "blocked" });
    expect(result.tasks[0].tested).toBe(true);
    expect(p.agent.calls("builder", "2").at(-1).prompt).toContain("adds_up");
    expect(p.filesOn().sort()).toEqual(["1.txt", "README.md", "plan.md", ...Object.keys(files)].sort());
  },
);
