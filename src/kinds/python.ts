// Finds how a Python project is installed, and whether pytest, unittest or Django runs its tests.
import { dirname, join, relative } from "node:path/posix";
import { parse } from "smol-toml";
import { z } from "zod";
import { shellWord } from "../text.ts";
import { type Commands, type Folder, isInside, NO_COMMANDS, type ProjectFolder } from "./folder.ts";
import { LANGUAGES, sidelineOf, testRoleOf } from "./languages.ts";

const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional().catch(undefined);
const byName = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value).catch({});
const group = z.array(z.unknown()).catch([]);
const poetryTable = byName(z.unknown());
const pyprojectSchema = z.object({
  "build-system": z.unknown().optional(),
  "dependency-groups": byName(group),
  project: section({ dependencies: group, "optional-dependencies": byName(group) }),
  tool: section({
    poetry: section({
      "package-mode": z.boolean().optional(),
      dependencies: poetryTable,
      "dev-dependencies": poetryTable,
      group: byName(z.object({ dependencies: poetryTable })),
    }),
    pdm: section({ "dev-dependencies": byName(group) }),
    uv: section({ "dev-dependencies": group }),
    hatch: section({ envs: byName(z.object({ dependencies: group, "extra-dependencies": group })) }),
  }),
});
type Pyproject = z.infer<typeof pyprojectSchema>;

const FOR_TESTS = ["test", "tests", "testing", "dev"];
const REQUIREMENTS =
  /^(requirements([-_.](dev|tests?|testing))?|(dev|tests?)[-_./]requirements|requirements\/(base|dev|tests?|testing))\.txt$/;
const SETTINGS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini"];
/** What pytest collects unless it is told otherwise. */
const COLLECTED = /(^|\/)(test_[^/]+|[^/]+_test)\.py$/;
const NEW_VENV = "python3 -m venv .venv && .venv/bin/pip install -q";
const UV_WORKSPACE = /^\[tool\.uv\.workspace\]/m;

export async function pythonCommands(folder: ProjectFolder): Promise<Commands> {
  const { has, paths, readAll, outer } = folder;
  const workspace = has("uv.lock") ? undefined : await uvWorkspaceAmong(outer);
  const isMember = workspace !== undefined;
  const manifests = [...SETTINGS.filter(has), ...paths.filter((path) => REQUIREMENTS.test(path))];
  const settings = (await readAll(manifests)).join("\n");
  const isNamed = (path: string) => LANGUAGES.python.tests.test(path) || /python_files/.test(settings);
  // Deep in a package, a folder such as `template` or `docs` is more likely code than a sideline.
  const isOwn = (path: string) => !(manifests.length > 0 ? topSidelineOf(path) : sidelineOf(path));
  const tests = folder.testFiles.filter((path) => isNamed(path) && isOwn(path) && testRoleOf(path) === "test");
  const texts = await readAll(tests);
  const hasTests = texts.some((text) => /^\s*(async )?def test|TestCase\b/m.test(text));
  if (!hasTests && (isMember || (manifests.length === 0 && !has("Pipfile")))) return { ...NO_COMMANDS, isMember };

  const declaresPytest = /\bpytest\b/.test(settings) || has("pytest.ini");
  const plain = declaresPytest ? undefined : plainRunner(folder, tests, texts);
  const ignored = plain || /^\s*testpaths\b/m.test(settings) ? [] : ignoredBy(folder);
  const runner = plain ?? ["-m pytest", ...pytestArguments(tests, ignored, settings)].join(" ");
  const leftOut = ignored.filter((path) => !folder.inner.includes(path)).map((path) => `the tests in ${path}`);
  const commands = (python: string, setup?: string) => ({ setup, tests: [`${python} ${runner}`], leftOut, isMember });
  if (workspace) return commands(pythonOf(folder, workspace));

  const needsPytest = (hasTests && !plain) || UV_WORKSPACE.test(settings);
  // Tests at the top with no manifest beside them test the projects below.
  const borrowed = manifests.length > 0 ? [] : folder.inner.map((path) => `${path}/requirements.txt`);
  const lists = [...paths.filter((path) => REQUIREMENTS.test(path)), ...borrowed.filter(isOwn)];
  const setup = await installCommand(folder, lists, needsPytest);
  if (!hasTests) return { setup, tests: [] };
  if (setup) return commands(pythonOf(folder), setup);

  const sources = paths.some((path) => path.startsWith("src/")) ? "PYTHONPATH=src " : "";
  if (!needsPytest) return commands(`${sources}python3`);
  // pytest alone can come from the machine, which spares a download.
  return commands(sources + pythonOf(folder), `{ python3 -m pytest --version || { ${NEW_VENV} pytest; }; }`);
}

function topSidelineOf(path: string): string | undefined {
  return sidelineOf(path.slice(0, path.indexOf("/") + 1));
}

async function uvWorkspaceAmong(folders: Folder[]): Promise<Folder | undefined> {
  const texts = await Promise.all(folders.map(({ read }) => read("pyproject.toml")));
  return folders.find((folder, index) => folder.has("uv.lock") && UV_WORKSPACE.test(texts[index] ?? ""));
}

/** The Python of the `.venv` that set-up made in `owner`. Only the one at the top is on the PATH already. */
function pythonOf(folder: Folder, owner = folder): string {
  if (owner.path === ".") return "python3";
  return `PATH="$PWD/${join(relative(folder.path, owner.path), ".venv/bin")}:$PATH" python3`;
}

/** Django's runner or unittest, but only if it would find every test. Both pass when they find none. */
function plainRunner({ has, paths, inner }: ProjectFolder, tests: string[], texts: string[]): string | undefined {
  if (paths.some((path) => /(^|\/)conftest\.py$/.test(path) && !sidelineOf(path))) return undefined;
  if (texts.some((text) => /^(import pytest|from pytest|(async )?def test|class Test\w*:)/m.test(text))) {
    return undefined;
  }
  if (has("manage.py")) return "manage.py test";
  if (!tests.every((path) => /(^|\/)test\w*\.py$/.test(path))) return undefined;

  const startOf = (folder: string): string =>
    has(`${folder}/__init__.py`) && !inner.includes(folder) ? startOf(dirname(folder)) : folder;
  const [start, ...others] = new Set(tests.map((path) => startOf(dirname(path))));
  if (start === undefined || others.length > 0) return undefined;
  return start === "." ? "-m unittest" : `-m unittest discover -s ${shellWord(start)}`;
}

/** The inner projects and the sidelines, such as `examples`, where pytest would find tests. */
function ignoredBy({ inner, paths }: ProjectFolder): string[] {
  const ownerOf = (path: string) => topSidelineOf(path) ?? inner.find((folder) => isInside(path, folder)) ?? [];
  return [...new Set(paths.filter((path) => COLLECTED.test(path)).flatMap(ownerOf))];
}

function pytestArguments(tests: string[], ignored: string[], settings: string): string[] {
  const findsAll = /python_files/.test(settings) || tests.every((path) => COLLECTED.test(path));
  return [
    ...(findsAll ? [] : ["-o 'python_files=test_*.py *_test.py test.py tests.py'"]),
    ...ignored.map((path) => `--ignore=${shellWord(path)}`),
  ];
}

async function installCommand(
  folder: ProjectFolder,
  lists: string[],
  needsPytest: boolean,
): Promise<string | undefined> {
  const { has, read, isInstalled } = folder;
  const text = await read("pyproject.toml");
  const pyproject = parsePyproject(text);
  const older = `${await read("setup.py")}\n${await read("setup.cfg")}`
    .split(/extras_require/i)
    .slice(1)
    .join();
  const extras = FOR_TESTS.filter(
    (name) => pyproject.project?.["optional-dependencies"][name] ?? new RegExp(`\\b${name}["']?\\s*[:=]`).test(older),
  );
  const lacksPytest = async (lockfile: string) => needsPytest && !/^name = "pytest"/m.test(await read(lockfile));

  if (has("uv.lock")) {
    const flags = [
      ...(UV_WORKSPACE.test(text) ? [" --all-packages"] : []),
      ...extras.map((name) => ` --extra ${name}`),
      ...FOR_TESTS.filter((name) => pyproject["dependency-groups"][name]).map((name) => ` --group ${name}`),
    ].join("");
    const uv = isInstalled("uv") ? "uv" : ".venv/bin/uv";
    const sync = isInstalled("uv") ? "uv sync" : `${NEW_VENV} uv && ${uv} sync --inexact --python .venv/bin/python`;
    return `${sync} --locked${flags}${(await lacksPytest("uv.lock")) ? ` && ${uv} pip install pytest` : ""}`;
  }
  if (has("poetry.lock") && isInstalled("poetry")) {
    const flags = extras.map((name) => ` --extras ${name}`).join("");
    const pytest = (await lacksPytest("poetry.lock")) ? " && .venv/bin/pip install -q pytest" : "";
    return `POETRY_VIRTUALENVS_IN_PROJECT=true poetry install${flags}${pytest}`;
  }

  const wanted: string[] = [];
  for (const path of lists) {
    if (/^\s*[^#\s]/m.test(await read(path))) wanted.push("-r", path);
  }
  const listed = new Set([...testRequirements(pyproject), ...(await otherRequirements(folder))]);
  const { project, tool } = pyproject;
  if (has("setup.py") || (pyproject["build-system"] && tool?.poetry?.["package-mode"] !== false)) {
    wanted.push("-e", extras.length > 0 ? `.[${extras.join(",")}]` : ".");
  } else {
    const optional = extras.flatMap((name) => project?.["optional-dependencies"][name] ?? []);
    const needed = [...(project?.dependencies ?? []), ...optional, ...namesIn(tool?.poetry?.dependencies)];
    for (const entry of needed) listed.add(entry);
  }
  // An entry that starts with a dash would be an option to pip.
  wanted.push(...[...listed].filter((entry) => typeof entry === "string").filter((entry) => /^\w/.test(entry)));
  if (wanted.length === 0) return undefined;
  if (needsPytest && !wanted.includes("pytest")) wanted.push("pytest");
  return `${NEW_VENV} ${wanted.map(shellWord).join(" ")}`;
}

/** What the tests need, from wherever the project's own tool keeps that in pyproject.toml. */
function testRequirements({ tool, "dependency-groups": groups }: Pyproject): unknown[] {
  const names = new Set(FOR_TESTS);
  for (const name of names) {
    for (const entry of groups[name] ?? []) names.add(Object(entry)["include-group"] ?? name);
  }
  const hatch = ["default", "test", "hatch-test"].flatMap((name) =>
    Object.values(tool?.hatch?.envs[name] ?? {}).flat(),
  );
  return [
    ...[...names].flatMap((name) => groups[name] ?? []),
    ...FOR_TESTS.flatMap((name) => tool?.pdm?.["dev-dependencies"][name] ?? []),
    ...FOR_TESTS.flatMap((name) => namesIn(tool?.poetry?.group[name]?.dependencies)),
    ...namesIn(tool?.poetry?.["dev-dependencies"]),
    ...(tool?.uv?.["dev-dependencies"] ?? []),
    ...hatch,
  ];
}

/** The packages of a Pipfile, and those that tox installs for every environment. */
async function otherRequirements({ read }: Folder): Promise<string[]> {
  const sectionOf = (text: string, name: string) => text.split(/^(?=\[)/m).find((part) => part.startsWith(`[${name}]`));
  const pipfile = await read("Pipfile");
  const packages = ["packages", "dev-packages"].flatMap(
    (name) => sectionOf(pipfile, name)?.match(/^\w[\w.-]*/gm) ?? [],
  );
  const deps = /^deps *=(.*(?:\r?\n[ \t].*)*)/m.exec(sectionOf(await read("tox.ini"), "testenv") ?? "")?.[1] ?? "";
  const lines = deps.split("\n").map((line) => line.replace(/#.*/, "").trim());
  return [...packages, ...lines.filter((line) => /^\w[^:{]*$/.test(line))];
}

/** pip cannot read Poetry's ranges, so it gets the names alone. */
function namesIn(poetry: Record<string, unknown> = {}): string[] {
  return Object.keys(poetry).filter((name) => name !== "python");
}

function parsePyproject(text: string): Pyproject {
  try {
    return pyprojectSchema.parse(parse(text));
  } catch {
    // Installing a project whose manifest is broken fails, and pip says why.
    return { "dependency-groups": {}, "build-system": true };
  }
}
