// Every kind of project: how to find it, set it up and run its tests.
import { basename, dirname, extname, relative } from "node:path/posix";
import { parseJsonc } from "../json.ts";
import { shellWord } from "../text.ts";
import { type Commands, type Folder, NO_COMMANDS, type ProjectFolder, pathWords } from "./folder.ts";
import { LANGUAGES, type Language } from "./languages.ts";
import { MAKEFILE } from "./make.ts";
import { nodeCommands } from "./node.ts";
import { isolatesNodeFiles, onlyNodeFiles } from "./node-files.ts";
import { pythonCommands } from "./python.ts";

export type KindName =
  "node" | "deno" | "python" | "go" | "cargo" | "maven" | "gradle" | "cmake" | "dotnet" | "ruby" | "php" | "make";

export interface Kind {
  name: KindName;
  language: Language;
  /** The names of the files that make their folder a project. */
  markers: RegExp;
  /** The other files that decide what set-up installs. */
  manifests?: RegExp;
  /** Its tests can run from the repository's top with no marker. */
  needsNoMarker?: boolean;
  commands(folder: ProjectFolder): Promise<Commands>;
  /** One of its test commands, made to run only these files. It is tried before it is relied on, so it may be a guess. */
  only?(command: string, files: string[], folder: Folder): Promise<string | undefined> | string | undefined;
  /** Whether a test command gives each test file a process or a context of its own. */
  isolates?(command: string, folder: Folder): Promise<boolean>;
}

const MEMBER: Commands = { tests: [], isMember: true };

/** A Makefile is no row of its own: it can run tests in any language, so `make.ts` weighs it against these. */
export const KINDS: Kind[] = [
  {
    name: "node",
    language: LANGUAGES.javascript,
    markers: /package\.json/,
    manifests:
      /package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|bunfig\.toml|\.npmrc|\.yarnrc(\.yml)?|\.nvmrc|binding\.gyp|patches\/[^/]+\.patch/,
    commands: nodeCommands,
    only: onlyNodeFiles,
    isolates: isolatesNodeFiles,
  },
  {
    name: "deno",
    language: LANGUAGES.javascript,
    markers: /deno\.jsonc?/,
    manifests: /deno\.lock/,
    async commands({ has, read, readAll, testFiles, outer }) {
      if (outer.length > 0) return MEMBER;
      const { value } = parseJsonc(await read(has("deno.json") ? "deno.json" : "deno.jsonc"));
      if ((value as { tasks?: { test?: unknown } } | undefined)?.tasks?.test) return { tests: ["deno task test"] };
      // Many Node packages have a deno.json only to publish to JSR.
      const isForDeno = !has("package.json") || (await readAll(testFiles)).some((text) => /\bDeno\.test/.test(text));
      return { tests: testFiles.length > 0 && isForDeno ? ["deno test --allow-all"] : [] };
    },
  },
  {
    name: "python",
    language: LANGUAGES.python,
    markers: /pyproject\.toml|setup\.(py|cfg)|requirements\.txt|Pipfile|manage\.py/,
    manifests:
      /(uv|poetry|pdm|Pipfile)\.lock|\.python-version|tox\.ini|[^/]*(requirements|constraints)[^/]*\.txt|requirements\/[^/]+\.txt/,
    needsNoMarker: true,
    commands: pythonCommands,
    only: (command, files) => (command.includes("-m pytest") ? `${command} ${pathWords(files)}` : undefined),
  },
  {
    name: "go",
    language: LANGUAGES.go,
    markers: /go\.mod/,
    manifests: /go\.(sum|work)/,
    commands: async ({ has, testFiles }) => ({
      setup: has("go.sum") ? "go mod download" : undefined,
      tests: testFiles.some((path) => LANGUAGES.go.tests.test(path)) ? ["go test ./..."] : [],
    }),
    only: (_, files) => `go test ${pathWords(files.map((file) => dirname(file)))}`,
  },
  {
    name: "cargo",
    language: LANGUAGES.rust,
    markers: /Cargo\.toml/,
    manifests: /Cargo\.lock|rust-toolchain(\.toml)?/,
    async commands(folder) {
      const { path, paths, read, readAll } = folder;
      if (await isInCargoWorkspace(folder)) return MEMBER;
      // A crate in a subfolder is often a tool or a shell with no tests, and may need libraries to build.
      const sources = path === "." ? [] : await readAll(paths.filter((file) => LANGUAGES.rust.sources.test(file)));
      if (path !== "." && !sources.some((text) => /#\[[\w:(]*test\b|^\s*\/\/[/!] ```/m.test(text))) return NO_COMMANDS;
      const hasDownloads = /^source = /m.test(await read("Cargo.lock"));
      return { setup: hasDownloads ? "cargo fetch" : undefined, tests: ["cargo test --workspace"] };
    },
    only: (command, files) => `${command} ${files.every((file) => /(^|\/)src\//.test(file)) ? "--lib" : "--tests"}`,
  },
  {
    name: "maven",
    language: LANGUAGES.java,
    markers: /pom\.xml/,
    manifests: /mvnw|maven-wrapper\.properties/,
    async commands(folder) {
      const { path, has, outer } = folder;
      const parents = await Promise.all(outer.map(({ read }) => read("pom.xml")));
      const modules = parents.flatMap((pom) => [...pom.matchAll(/<module>([^<]+)/g)]);
      if (modules.some(([, module = ""]) => basename(module.trim()) === basename(path))) return MEMBER;
      const maven = has("mvnw") && has(".mvn/wrapper/maven-wrapper.properties") ? "bash ./mvnw" : "mvn";
      return { tests: hasJvmTests(folder) ? [`${maven} -B test`] : [] };
    },
    only: (command, files) =>
      `${command} -Dsurefire.failIfNoSpecifiedTests=false ${shellWord(`-Dtest=${classesOf(files).join(",")}`)}`,
  },
  {
    name: "gradle",
    language: LANGUAGES.java,
    markers: /(build|settings)\.gradle(\.kts)?/,
    manifests: /[^/]+\.gradle(\.kts)?|gradlew|gradle(-wrapper)?\.properties|libs\.versions\.toml/,
    async commands(folder) {
      const { has, outer } = folder;
      if (outer.length > 0) return MEMBER;
      if (!hasJvmTests(folder)) return NO_COMMANDS;
      if (has("pom.xml")) return { tests: [], leftOut: ["`gradle test`, since Maven runs the same tests"] };
      if (!has("gradlew")) return { tests: ["gradle --no-daemon test"] };
      // The wrapper downloads Gradle when it is first run. Through bash, it needs no executable bit.
      return { setup: "bash ./gradlew --version", tests: ["bash ./gradlew --no-daemon test"] };
    },
    only: (command, files) => [command, ...classesOf(files).map(shellWord)].join(" --tests "),
  },
  {
    name: "cmake",
    language: LANGUAGES.c,
    markers: /CMakeLists\.txt/,
    manifests: /[^/]+\.cmake/,
    async commands({ paths, read, readAll, outer }) {
      if (outer.length > 0) return MEMBER;
      const lists = await readAll(paths.filter((path) => /CMakeLists\.txt$|\.cmake$/.test(path)));
      if (!lists.some((text) => /^\s*(add_test|\w+_discover_tests|gtest_add_tests)\s*\(/im.test(text))) {
        return NO_COMMANDS;
      }
      const options = [...(await read("CMakeLists.txt")).matchAll(/^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)/gim)];
      const switches = options.flatMap(([, name = ""]) => (TURNS_TESTS_ON.test(name) ? ` -D${name}=ON` : []));
      const build = `cmake -S . -B build${switches.join("")} && cmake --build build --parallel 4`;
      return { tests: [`${build} && ctest --test-dir build --output-on-failure --no-tests=error`] };
    },
  },
  {
    name: "dotnet",
    language: LANGUAGES.dotnet,
    markers: /[^/]+\.(slnx?|[cf]sproj)/,
    manifests: /global\.json|Directory\.(Build|Packages)\.props|packages\.lock\.json/,
    async commands({ paths, readAll, outer }) {
      const solutionIn = (names: string[]) => names.find((name) => /^[^/]+\.slnx?$/.test(name));
      if (outer.some((folder) => solutionIn(folder.paths))) return MEMBER;
      const projects = paths.filter((path) => /\.[cf]sproj$/.test(path));
      const texts = await readAll(projects);
      const tested = projects.filter((_, index) => /Test\.Sdk|xunit|nunit|mstest|tunit/i.test(texts[index] ?? ""));
      const target = tested.length > 0 && (solutionIn(paths) ?? tested.find((path) => !path.includes("/")));
      if (!target) return NO_COMMANDS;
      const file = shellWord(`./${target}`);
      return { setup: `dotnet restore ${file}`, tests: [`dotnet test ${file}`] };
    },
  },
  {
    name: "ruby",
    language: LANGUAGES.ruby,
    markers: /Gemfile|Rakefile|[^/]+\.gemspec/,
    manifests: /Gemfile\.lock|\.ruby-version/,
    async commands({ has, read, readAll, testFiles }) {
      const specs = testFiles.filter((path) => path.startsWith("spec/"));
      const usesRspec = specs.length > 0 && !/minitest/i.test((await readAll(specs)).join());
      const others = testFiles.filter(
        (path) => LANGUAGES.ruby.tests.test(path) && !(usesRspec && specs.includes(path)),
      );
      const rakefile = await read("Rakefile");
      const minitest = /TestTask|\btask[ (]:?test\b|load_tasks/.test(rakefile)
        ? "rake test"
        : `ruby -Ilib -Itest -Ispec -e 'Dir["{test,spec}/**/{test_*,*_test,*_spec}.rb"].each { |file| require "./#{file}" }'`;
      const tests = [...(usesRspec ? ["rspec"] : []), ...(others.length > 0 ? [minitest] : [])];
      if (!has("Gemfile") || tests.length === 0) return { tests };
      return {
        setup: "bundle config set --local path vendor/bundle && bundle install",
        tests: tests.map((command) => `bundle exec ${command}`),
      };
    },
  },
  {
    name: "php",
    language: LANGUAGES.php,
    markers: /composer\.json/,
    manifests: /composer\.lock/,
    async commands({ read, testFiles }) {
      const manifest = await read("composer.json");
      const setup = "composer install --no-interaction --no-progress";
      const { value } = parseJsonc(manifest);
      if ((value as { scripts?: { test?: unknown } } | undefined)?.scripts?.test) {
        return { setup, tests: ["composer test"] };
      }
      const runner = /"pestphp\/pest"/.test(manifest) ? "pest" : /phpunit/.test(manifest) ? "phpunit" : undefined;
      return runner && testFiles.length > 0 ? { setup, tests: [`vendor/bin/${runner}`] } : NO_COMMANDS;
    },
  },
];

/** A CMake option such as `FOO_BUILD_TESTS`, but not one for a special kind of test, such as `FOO_CUDA_TESTS`. */
const TURNS_TESTS_ON = /(^(?!NO_|SKIP_|DISABLE_)[a-z\d]+_|(^|_)(BUILD|ENABLE|WITH)_?)(UNIT_?)?TEST(S|ING)?$/i;

const MANIFEST_NAMES = [
  ...KINDS.flatMap(({ markers, manifests }) => (manifests ? [markers, manifests] : [markers])),
  MAKEFILE,
  /\.tool-versions|mix\.(exs|lock)/,
];
/** Manifests and lockfiles, in any folder. */
export const MANIFEST = new RegExp(`(^|/)(${MANIFEST_NAMES.map(({ source }) => source).join("|")})$`);

function classesOf(files: string[]): string[] {
  return files.map((file) => basename(file, extname(file)));
}

/** In the project or in any of its modules. */
function hasJvmTests({ paths }: ProjectFolder): boolean {
  return paths.some((path) => /\.(java|kt|groovy|scala)$/.test(path) && !/(^|\/)src\/main\//.test(path));
}

async function isInCargoWorkspace({ path, read, outer }: ProjectFolder): Promise<boolean> {
  const workspace = /^\[workspace[\].]/m;
  if (workspace.test(await read("Cargo.toml"))) return false;
  for (const folder of outer) {
    const manifest = await folder.read("Cargo.toml");
    if (!workspace.test(manifest)) continue;
    const section = manifest.split(/^(?=\[)/m).find((part) => part.startsWith("[workspace]")) ?? "";
    const excluded = /^exclude\s*=\s*\[([^\]]*)/m.exec(section)?.[1] ?? "";
    return !excluded.includes(`"${relative(folder.path, path)}"`);
  }
  return false;
}
