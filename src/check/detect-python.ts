import { dirname } from "node:path/posix";
import { z } from "zod";
import { shellWord } from "../text.ts";
import type { Commands, Project } from "./project.ts";

const group = z.array(z.unknown()).catch([]);
const groups = z.record(z.string(), group).catch({});
const pyprojectSchema = z.object({
  "build-system": z.unknown().optional(),
  "dependency-groups": groups,
  project: z.object({ dependencies: group, "optional-dependencies": groups }).optional().catch(undefined),
});
type Pyproject = z.infer<typeof pyprojectSchema>;

const FOR_TESTS = ["test", "tests", "testing", "dev"];
const REQUIREMENTS =
  /^(requirements([-_](dev|tests?))?|(dev|tests?)[-_]requirements|requirements\/(base|dev|tests?))\.txt$/;
const TEST_FILE = /(^|\/)(test_[^/]+|tests|[^/]+_test)\.py$/;
const NOT_THE_PROJECT = /(^|\/)(\.[^/]+|node_modules|vendor|site-packages|fixtures|testdata)\//;

export async function detectPython(project: Project): Promise<Commands> {
  const { has, paths, read } = project;
  const manifests = paths.filter((path) => /^(pyproject\.toml|setup\.(py|cfg))$/.test(path) || REQUIREMENTS.test(path));
  // A stray script does not make a Python project of one in another language.
  if (manifests.length === 0 && ["package.json", "go.mod", "Cargo.toml"].some(has)) return {};

  const tests = paths.filter((path) => TEST_FILE.test(path) && !NOT_THE_PROJECT.test(path));
  const declaresPytest = /\bpytest\b/.test((await Promise.all(manifests.map(read))).join("\n"));
  const unittest = declaresPytest ? undefined : await unittestArguments(project, tests);
  const needsPytest = tests.length > 0 && unittest === undefined;
  const setup = await installCommand(project, needsPytest);
  if (tests.length === 0) return { setup };

  // pytest alone can come from the machine, which spares a download.
  const borrowed = "{ python3 -m pytest --version || { python3 -m venv .venv && .venv/bin/pip install -q pytest; }; }";
  const sources = !setup && paths.some((path) => path.startsWith("src/")) ? "PYTHONPATH=src " : "";
  return {
    setup: setup ?? (needsPytest ? borrowed : undefined),
    test: `${sources}${setup ? ".venv/bin/python" : "python3"} -m ${unittest ?? "pytest"}`,
  };
}

/** Undefined unless unittest would find every test: where it finds none, it passes. */
async function unittestArguments({ has, paths, readAll }: Project, tests: string[]): Promise<string | undefined> {
  if (paths.some((path) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(path) && !NOT_THE_PROJECT.test(path))) {
    return undefined;
  }
  const texts = await readAll(tests);
  if (texts.some((text) => /^(import pytest|from pytest|(async )?def test|class Test\w*:)/m.test(text))) {
    return undefined;
  }
  if (!tests.every((path) => /(^|\/)test\w*\.py$/.test(path))) return undefined;

  const startOf = (folder: string): string => (has(`${folder}/__init__.py`) ? startOf(dirname(folder)) : folder);
  const [start, ...others] = new Set(tests.map((path) => startOf(dirname(path))));
  if (start === undefined || others.length > 0) return undefined;
  return start === "." ? "unittest" : `unittest discover -s ${shellWord(start)}`;
}

async function installCommand({ has, paths, read }: Project, needsPytest: boolean): Promise<string | undefined> {
  const pyproject = await parsePyproject(await read("pyproject.toml"));
  const extras = FOR_TESTS.filter((name) => pyproject.project?.["optional-dependencies"][name]);
  const lacksPytest = async (lockfile: string) => needsPytest && !/^name = "pytest"/m.test(await read(lockfile));

  if (has("uv.lock")) {
    const flags = [
      ...extras.map((name) => ` --extra ${name}`),
      ...FOR_TESTS.filter((name) => pyproject["dependency-groups"][name]).map((name) => ` --group ${name}`),
    ];
    return `uv sync --locked${flags.join("")}${(await lacksPytest("uv.lock")) ? " && uv pip install pytest" : ""}`;
  }
  if (has("poetry.lock")) {
    const flags = extras.map((name) => ` --extras ${name}`).join("");
    const pytest = (await lacksPytest("poetry.lock")) ? " && .venv/bin/pip install -q pytest" : "";
    return `POETRY_VIRTUALENVS_IN_PROJECT=true poetry install${flags}${pytest}`;
  }

  const wanted: string[] = [];
  for (const path of paths.filter((path) => REQUIREMENTS.test(path))) {
    if (/^\s*[^#\s]/m.test(await read(path))) wanted.push("-r", path);
  }
  const listed = FOR_TESTS.flatMap((name) => pyproject["dependency-groups"][name] ?? []);
  if (has("setup.py") || pyproject["build-system"]) {
    wanted.push("-e", extras.length > 0 ? `.[${extras.join(",")}]` : ".");
  } else {
    const optional = extras.flatMap((name) => pyproject.project?.["optional-dependencies"][name] ?? []);
    listed.push(...(pyproject.project?.dependencies ?? []), ...optional);
  }
  wanted.push(...listed.filter((entry) => typeof entry === "string"));
  if (wanted.length === 0) return undefined;
  if (needsPytest && !wanted.includes("pytest")) wanted.push("pytest");
  return `python3 -m venv .venv && .venv/bin/pip install -q ${wanted.map(shellWord).join(" ")}`;
}

async function parsePyproject(text: string): Promise<Pyproject> {
  try {
    return pyprojectSchema.parse(text && (await import("smol-toml")).parse(text));
  } catch {
    // Installing a project whose manifest is broken fails, and pip says why.
    return { "dependency-groups": {}, "build-system": text !== "" };
  }
}
