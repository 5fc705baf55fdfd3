import { realpath } from "node:fs/promises";
import { stateFolder } from "../config/folders.ts";
import { DeputantError } from "../errors.ts";
import { findRepository, type Repository } from "../git/repository.ts";
import { type ProjectLayout, projectLayout } from "../journal/layout.ts";
import type { Place } from "./options.ts";

export interface Project {
  cwd: string;
  repository?: Repository;
  layout: ProjectLayout;
}

export async function locate({ cwd: given = process.cwd() }: Place): Promise<Project> {
  const cwd = await realpath(given).catch(() => {
    throw new DeputantError("no-folder", `The folder ${given} does not exist.`);
  });
  const repository = await findRepository(cwd);
  return { cwd, repository, layout: projectLayout(stateFolder(process.env), repository?.commonDir ?? cwd) };
}

export function repositoryOf({ repository, cwd }: Pick<Project, "repository" | "cwd">): Repository {
  if (repository) return repository;
  throw new DeputantError(
    "no-repository",
    `${cwd} is not in a git repository, and the work needs one to start from.\n` +
      'Go to your project, or make one here: git init && git add -A && git commit -m "Start"',
  );
}
