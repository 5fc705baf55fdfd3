// What tests look like in each language, and which folders hold none of the project's own.

export interface Language {
  name: string;
  sources: RegExp;
  /** Which of its sources are test files, apart from those in a test folder. */
  tests?: RegExp;
  /** Its tests may be in any source file. */
  inline?: boolean;
  /** Its tests drive a program from outside, so they count as an end-to-end suite. */
  endToEnd?: boolean;
  /** A trimmed line that starts a test. */
  declaration: RegExp;
  /** A trimmed line that turns a test off, or all the others. */
  skip?: RegExp;
  /** The names of files that only set up tests. */
  settings?: RegExp;
  /** A command that runs its tests. */
  runner: RegExp;
}

export const LANGUAGES = {
  javascript: {
    name: "JavaScript",
    sources: /\.[cm]?[jt]sx?$/,
    tests: /[._-](test|spec)\.\w+$|(^|\/)(test[_-][^/]*|tests?)\.\w+$/,
    declaration: /^(await )?(t\.|Deno\.)?[xf]?(it|test)(\.\w+)*\s*[(`]/,
    skip: /\b(it|test|describe|suite|context|this|t|ctx)(\.\w+){0,2}\.(skip|skipIf|runIf|only|todo|fails|failing|fixme)\b|^[xf](it|test|describe)\b|[{,]\s?(skip|only|todo): ?(true|["'`])/,
    settings:
      /(jest|vitest|playwright|cypress|karma|ava)\.(conf|config|workspace|setup)\.\w+|\.mocharc\.\w+|\.nycrc[.\w]*|\.npmrc/,
    runner: /\b((npm|pnpm|yarn|bun|deno) (\S+ ){0,3}test|jest|vitest|_?mocha|ava|tape?|node --test)\b/,
  },
  python: {
    name: "Python",
    sources: /\.py$/,
    tests: /(^|\/)(test[_-][^/]*|tests?|[^/]+_test)\.py$/,
    declaration: /^(async )?def test/,
    skip: /\b(mark\.(skip|skipif|xfail)|pytest\.(skip|xfail|importorskip)|skipTest|SkipTest)\b|^@(unittest\.)?(skip|expectedFailure)|^__test__ ?= ?False/,
    settings: /\.?pytest\.(ini|toml)|tox\.ini|conftest\.py|noxfile\.py|\.coveragerc/,
    runner: /\b(py\.?test|unittest|tox|nox|nosetests|(manage|setup)\.py test|hatch (run )?test)\b/,
  },
  go: {
    name: "Go",
    sources: /\.go$/,
    tests: /_test\.go$/,
    declaration: /^func (Test(?!Main\()|Fuzz)|^\/\/ (Unordered o|O)utput:/,
    skip: /\.Skip(f|Now)?\(|^\/\/ ?(go:build|\+build) /,
    runner: /\bgo\)? test\b|\b(gotest(sum)?|ginkgo)\b/i,
  },
  rust: {
    name: "Rust",
    sources: /\.rs$/,
    tests: /(^|\/)(test_[^/]*|tests?|[^/]+_test)\.rs$/,
    inline: true,
    declaration: /^#\[(\w+::)?(rs)?test\b/,
    skip: /^#\[(cfg_attr\(.*\b)?ignore\b/,
    settings: /nextest\.toml/,
    runner: /\bcargo\)? (\+\S+ )?(test|nextest)\b/i,
  },
  java: {
    name: "Java",
    sources: /\.(java|kt|groovy)$/,
    tests: /(^|\/)src\/[a-z]+Test\/|(Tests?|Spec)\.\w+$/,
    declaration: /^@(Parameterized|Repeated)?Test\b|^public void test|\bclass \w+(Tests?|Spec)\b/,
    skip: /^@(Disabled|Ignore)/,
    settings: /testng\.xml|junit-platform\.properties/,
    runner: /\b(mvnw?|gradlew?)\b/,
  },
  c: {
    name: "C or C++",
    sources: /\.(c|cc|cpp|cxx)$/,
    tests: /(^|\/)(test[_-][^/]*|tests?|[^/]+[_-](unit)?tests?)\.\w+$/,
    declaration: /^(TEST(_F|_P|_CASE)?|RUN_TEST|BOOST_AUTO_TEST_CASE)\(/,
    skip: /\b(DISABLED_|GTEST_SKIP|TEST_IGNORE)/,
    runner: /\bctest\b/,
  },
  dotnet: {
    name: ".NET",
    sources: /\.(cs|fs)$/,
    tests: /Tests?(\/|\.\w+$)/,
    declaration: /^\[<?(Fact|Theory|Test|TestCase|TestMethod)\b/,
    skip: /\bSkip ?=|^\[<?Ignore\b/,
    settings: /[^/]*\.runsettings/,
    runner: /\bdotnet test\b/,
  },
  ruby: {
    name: "Ruby",
    sources: /\.rb$/,
    tests: /_(test|spec)\.rb$|(^|\/)test_[^/]*$/,
    declaration: /^(def test_|(it|test|specify) ?(["'{(]|do\b))/,
    skip: /^(skip|pending|[xf](it|describe|context))\b/,
    settings: /\.rspec/,
    runner: /\b(rspec|rake|rails test)\b/,
  },
  php: {
    name: "PHP",
    sources: /\.php$/,
    tests: /Test\.php$/,
    declaration: /\bfunction test|^#\[Test\]|^(it|test)\(/,
    skip: /\bmarkTest(Skipped|Incomplete)\b/,
    settings: /phpunit(\.dist)?\.xml(\.dist)?/,
    runner: /\b(phpunit|pest|composer (run )?test)\b/,
  },
  // No kind of project runs the rest. They are here so that their tests are never passed over in silence.
  elixir: { name: "Elixir", sources: /\.exs$/, declaration: /^test "/, runner: /\bmix test\b/ },
  swift: { name: "Swift", sources: /\.swift$/, declaration: /^(func test|@Test)/, runner: /\bswift test\b/ },
  dart: { name: "Dart", sources: /\.dart$/, declaration: /^test(Widgets)?\(/, runner: /\b(dart|flutter) test\b/ },
  scala: { name: "Scala", sources: /\.scala$/, declaration: /^class \w+(Suite|Spec|Test)/, runner: /\b(sbt|mill)\b/ },
  clojure: { name: "Clojure", sources: /\.clj[cs]?$/, declaration: /^\(deftest/, runner: /\b(lein|clojure)\b/ },
  haskell: { name: "Haskell", sources: /\.hs$/, declaration: /^import Test\./, runner: /\b(cabal|stack) test\b/ },
  zig: { name: "Zig", sources: /\.zig$/, inline: true, declaration: /^test ["{]/, runner: /\bzig (build )?test\b/ },
  julia: { name: "Julia", sources: /\.jl$/, declaration: /^@test/, runner: /\bjulia\b/ },
  r: { name: "R", sources: /\.R$/, declaration: /^test_that\(/, runner: /\b(Rscript|R CMD)\b/ },
  lua: { name: "Lua", sources: /\.lua$/, declaration: /^it\(/, runner: /\bbusted\b/ },
  perl: { name: "Perl", sources: /\.t$/, tests: /(^|\/)t\//, declaration: /^use Test/, runner: /\bprove\b/ },
  shell: {
    name: "shell",
    sources: /\.(ba)?sh$/,
    tests: /(^|\/)test[_-][^/]*$/,
    endToEnd: true,
    declaration: /^test\w*\(\)/,
    runner: /\bshunit2\b/,
  },
  bats: {
    name: "Bats",
    sources: /\.bats$/,
    tests: /\.bats$/,
    endToEnd: true,
    declaration: /^@test/,
    runner: /\bbats\b/,
  },
} satisfies Record<string, Language>;

export const ALL_LANGUAGES: Language[] = Object.values(LANGUAGES);

const inFolder = (names: string): RegExp => new RegExp(`(^|/)(${names})/`, "i");
const TEST_FOLDERS = "tests?|specs?|__tests__";
const TEST_FOLDER = inFolder(`${TEST_FOLDERS}|e2e`);
const FIXTURES = inFolder("_*fixtures?_*|test[-_]?data|__snapshots__|__mocks__|src/test/resources");
const SETTINGS = new RegExp(
  `(^|/)((run[_-]?)?tests?\\.sh|${ALL_LANGUAGES.flatMap(({ settings }) => settings?.source ?? []).join("|")})$`,
);
const OTHER_PEOPLES = inFolder(
  "\\.[^/]+|node_modules|site-packages|_?vendor(ed)?|(third|3rd)[-_]?party|extern(al)?|deps",
);
const SIDELINES = [
  FIXTURES,
  inFolder("docs?|documentation|website"),
  inFolder("_?examples?|samples?|demos?|playgrounds?|templates?"),
  inFolder("([^/]+[-_.])?e2e([-_.][^/]+)?|end[-_]to[-_]end|cypress|playwright"),
  inFolder("bench(es|marks?)?|fuzz(ing)?"),
  // The tests of something that the tests use, such as a copy of their framework.
  inFolder(`(${TEST_FOLDERS})/.+/(${TEST_FOLDERS})`),
];

export function languageOf(path: string): Language | undefined {
  return ALL_LANGUAGES.find(({ sources }) => sources.test(path));
}

/** What a file is to the tests, by its path alone. Undefined for the rest, which may still hold inline tests. */
export function testRoleOf(path: string): "test" | "fixture" | "setting" | undefined {
  if (/(^|\/)src\/main\/(java|kotlin|groovy)\//.test(path)) return undefined;
  if (SETTINGS.test(path)) return "setting";
  if (FIXTURES.test(path)) return "fixture";
  const language = languageOf(path);
  if (language?.tests?.test(path) || /[._-](test|spec)\.\w+$/.test(path)) return "test";
  if (!TEST_FOLDER.test(path)) return undefined;
  return language ? "test" : "fixture";
}

/** The language of a file that may hold tests, even if the file is a fixture. */
export function testLanguageOf(path: string): Language | undefined {
  const language = languageOf(path);
  return language?.inline || language?.tests?.test(path) || testRoleOf(path) === "test" ? language : undefined;
}

export function holdsTest({ declaration, inline }: Language, text: string): boolean {
  // A plain script that asserts is a test too, but only in a file that is named as one.
  if (!inline && /\bassert(\.\w+)?\(|^assert |\bexpect\(|\bdescribe\(/m.test(text)) return true;
  return text.split("\n").some((line) => declaration.test(line.trim()));
}

/** Whether a file in a test folder is a program of its own, as the tests of a project with no framework are. */
export function isTestProgram(path: string, text: string): boolean {
  return TEST_FOLDER.test(path) && /^#!|\bmain\(|\b(process|sys)\.exit\(/.test(text);
}

export function isInTestFolder(path: string): boolean {
  return TEST_FOLDER.test(path);
}

export function isVendored(path: string): boolean {
  return OTHER_PEOPLES.test(withoutPackages(path));
}

/**
 * A sideline is a folder of docs, examples, fixtures, benchmarks or end-to-end tests, whose tests are not the project's
 * main ones. Returns the sideline that the path lies in, if any.
 */
export function sidelineOf(path: string): string | undefined {
  const matches = SIDELINES.map((pattern) => pattern.exec(withoutPackages(path)));
  const ends = matches.flatMap((match) => (match ? match.index + match[0].length - 1 : []));
  return ends.length > 0 ? path.slice(0, Math.min(...ends)) : undefined;
}

/** Cuts off a Java package's folders, so that `com/example` is not taken for a folder of examples. */
function withoutPackages(path: string): string {
  return path.replace(/(\bsrc\/\w+\/(java|kotlin|groovy|scala)\/).*/, "$1");
}
