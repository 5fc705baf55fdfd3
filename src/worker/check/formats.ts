// Reads each format in which runners report their tests.
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { parseAs } from "../../json.ts";

export const reportedSchema = z.object({
  /** With the titles of its groups. Empty where the result stands for a whole file. */
  title: z.string(),
  file: z.string().nullish(),
  status: z.enum(["passed", "failed", "skipped"]),
  /** The file or package did not load or compile, so its tests never ran. */
  loadError: z.boolean().optional(),
});
export type Reported = z.infer<typeof reportedSchema>;

/** What the listeners in `assets/reporters/` write. */
export function readResultLines(text: string): Reported[] {
  return text.split("\n").flatMap((line) => parseAs(reportedSchema, line) ?? []);
}

const jestTest = z.object({ ancestorTitles: z.array(z.string()), title: z.string(), status: z.string() });
const jestSchema = z.object({
  testResults: z.array(z.object({ name: z.string(), status: z.string(), assertionResults: z.array(jestTest) })),
});

/** Vitest writes this format too. */
export function readJest(text: string): Reported[] {
  return (parseAs(jestSchema, text)?.testResults ?? []).flatMap(({ name: file, status, assertionResults }) => {
    const tests = assertionResults.map(
      (test): Reported => ({
        file,
        title: [...test.ancestorTitles.filter(Boolean), test.title].join(" > "),
        status: test.status === "passed" || test.status === "failed" ? test.status : "skipped",
      }),
    );
    if (status !== "failed" || tests.some((test) => test.status === "failed")) return tests;
    return [...tests, { file, title: "", status, loadError: tests.length === 0 }];
  });
}

const goEvent = z.object({
  Action: z.enum(["run", "pass", "fail", "skip"]),
  Package: z.string(),
  Test: z.string().optional(),
});
const GO_STATUS = { run: "failed", pass: "passed", fail: "failed", skip: "skipped" } as const;

/** A test that starts and never ends has failed. */
export function readGo(text: string): Reported[] {
  const packages = new Map<string, Map<string, Reported>>();
  for (const { Action, Package, Test } of text.split("\n").flatMap((line) => parseAs(goEvent, line) ?? [])) {
    const tests = packages.get(Package) ?? new Map<string, Reported>();
    packages.set(Package, tests);
    if (Test) tests.set(Test, { title: `${Package} > ${Test}`, status: GO_STATUS[Action] });
    else if (Action === "fail" && ![...tests.values()].some(({ status }) => status === "failed")) {
      tests.set("", { title: Package, status: "failed", loadError: tests.size === 0 });
    }
  }
  // Before Go 1.24, a package that does not compile has no event.
  const unbuilt = [...text.matchAll(/^FAIL\t(\S+) \[(?:build|setup) failed\]/gm)].map(
    ([, title = ""]): Reported => ({ title, status: "failed", loadError: true }),
  );
  return [...[...packages.values()].flatMap((tests) => [...tests.values()]), ...unbuilt];
}

const CARGO_STATUS: Record<string, Reported["status"]> = { ok: "passed", FAILED: "failed", ignored: "skipped" };

/** Stable Rust has no other report than these lines. */
export function readCargo(text: string): Reported[] {
  const results: Reported[] = [];
  let program = { name: "", file: undefined as string | undefined };
  for (const line of stripVTControlCharacters(text).split("\n")) {
    const running = /^ +Running (?:unittests )?(\S+) \(.*\/([^/]+)-\w+\)$/.exec(line);
    const documented = /^ +Doc-tests (\S+)$/.exec(line);
    const test = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/.exec(line);
    const unbuilt = /^error: could not compile `([^`]+)`/.exec(line);
    const crashed = /^ +process didn't exit successfully: .*\(signal: /.test(line);
    // A unit test can be in any file of its crate.
    if (running) program = { name: running[2] ?? "", file: line.includes(" unittests ") ? undefined : running[1] };
    if (documented) program = { name: documented[1] ?? "", file: undefined };
    if (unbuilt) results.push({ title: unbuilt[1] ?? "", status: "failed", loadError: true });
    if (crashed) results.push({ title: program.name, status: "failed" });
    if (!test) continue;
    // The line of an example moves with every edit above it.
    const title = `${program.name} > ${test[1]?.replace(/ ?\(line \d+\)/, "")}`;
    results.push({ title, file: program.file, status: CARGO_STATUS[test[2] ?? ""] ?? "failed" });
  }
  // Under `--quiet` or `--nocapture` a test has no line of its own, and only the totals show that it failed.
  const totals = [...text.matchAll(/^test result: .* (\d+) failed;/gm)].reduce(
    (sum, [, count]) => sum + Number(count),
    0,
  );
  return totals > results.filter(({ status }) => status === "failed").length ? [] : results;
}

const junitCase = z.looseObject({ "@name": z.string().catch(""), "@classname": z.string().catch("") });
const junitSchema = z.object({
  testsuite: z.array(z.object({ testcase: z.array(junitCase).catch([]) })).catch([]),
});

export async function readJunit(text: string): Promise<Reported[]> {
  const { XMLParser } = await import("fast-xml-parser");
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    isArray: (name) => name === "testsuite" || name === "testcase",
    stopNodes: ["*.system-out", "*.system-err", "*.failure", "*.error"],
  });
  const cases = junitSchema.parse(parser.parse(text)).testsuite.flatMap(({ testcase }) => testcase);
  return cases.map((test) => {
    // CTest calls a test skipped when its program is missing, and fails for it.
    const isMissing = /^(Unable to find executable|Required Files Missing)/.test(skipReason(test.skipped));
    const failed = "failure" in test || "error" in test || isMissing;
    return {
      title: [...new Set([test["@classname"], test["@name"]])].filter(Boolean).join(" > "),
      status: failed ? "failed" : "skipped" in test || test["@status"] === "disabled" ? "skipped" : "passed",
      loadError: isMissing,
    };
  });
}

function skipReason(skipped: unknown): string {
  return z.object({ "@message": z.string() }).safeParse(skipped).data?.["@message"] ?? "";
}

/** The text may hold several documents, among other output. Without a plan it is not TAP. */
export async function readTap(text: string): Promise<Reported[]> {
  if (!/^1\.\.\d+/m.test(text)) return [];
  const { Parser } = await import("tap-parser");
  const results: Reported[] = [];
  const listen = (parser: InstanceType<typeof Parser>, groups: string[]): void => {
    let heading: string[] = [];
    let hasChild = false;
    // tape names each test in a comment, and reports its assertions.
    parser.on("comment", (comment: string) => {
      if (!comment.startsWith("# Subtest")) heading = [comment.slice(1).trim()];
    });
    parser.on("child", (child) => {
      const before = results.length;
      listen(child, [...groups, child.name]);
      child.on("complete", () => {
        hasChild = results.length > before;
      });
    });
    parser.on("assert", ({ ok, name, skip, todo }) => {
      const status = skip || todo ? "skipped" : ok ? "passed" : "failed";
      if (!hasChild || !ok) results.push({ title: [...groups, ...heading, name].filter(Boolean).join(" > "), status });
      hasChild = false;
    });
  };
  for (const document of stripVTControlCharacters(text).split(/^(?=TAP version \d+$)/m)) {
    const parser = new Parser();
    listen(parser, []);
    parser.end(document);
  }
  return results;
}
