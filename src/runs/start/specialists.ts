// A specialist is a Markdown file of instructions: one that is bundled, or a project's own under `.agents/`.
import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import type { Settings } from "../../config/resolve.ts";
import type { TaskSeed } from "../../core/state.ts";
import { partsOf } from "../../core/tasks.ts";
import { DeputantError, messageOf } from "../../errors.ts";
import { assetPath } from "../../files.ts";
import type { PlanTask, TaskFields } from "../../plan/plan.ts";
import { listFiles, readFileAt } from "../../store/git/objects.ts";
import { openStore, type Store } from "../../store/git/store.ts";
import type { RunLayout } from "../../store/layout.ts";
import { type Project, repositoryOf } from "../project.ts";

interface Specialists {
  names(): Promise<string[]>;
  /** The fields of a task that this specialist takes on. `asker` says in an error who named it. */
  fieldsOf(name: string, asker: string): Promise<Pick<TaskFields, "specialist" | "approval">>;
}

/** The other folders of `.agents/` hold skills, rules and the like. */
const SPECIALIST_FILE = /^\.agents\/(?:(?:specialists|agents|subagents)\/)?(?!(?:readme|agents)\.md)([^/]+)\.md$/i;

const target = z.string().trim().min(1);
const frontMatterSchema = z.object({
  targets: z.union([target.transform((one) => [one]), target.array().min(1)]).optional(),
});

/** A project's own are read from `commit`. `unseen` holds the paths that have changed since, to explain a miss. */
export function openSpecialists(store: Store, commit: string, unseen: string[] = []): Specialists {
  let own: Promise<Map<string, string>> | undefined;
  const paths = (): Promise<Map<string, string>> => (own ??= listFiles(store, commit, ".agents").then(byName));
  const bundled = (): string[] => readdirSync(assetPath("specialists")).map((file) => file.replace(/\.md$/, ""));
  const names = async (): Promise<string[]> => [...new Set([...bundled(), ...(await paths()).keys()])].sort();
  return {
    names,
    async fieldsOf(given, asker) {
      const name = given.trim().toLowerCase();
      const path = (await paths()).get(name);
      if (path) return readSpecialist(name, (await readFileAt(store, commit, path)) ?? "", path);
      if (bundled().includes(name)) {
        return readSpecialist(name, readFileSync(assetPath(`specialists/${name}.md`), "utf8"), name);
      }

      const later = byName(unseen).get(name);
      const advice = later
        ? `${later} is not in the commit that the change starts from, and a change may not instruct its own agents. Commit it there first.`
        : "Add your own as .agents/specialists/NAME.md.";
      throw new DeputantError(
        "unknown-specialist",
        `${asker} names "${given}", which is no specialist. Specialists: ${(await names()).join(", ")}.\n${advice}`,
      );
    },
  };
}

/** Where a plan task's `Agent:` is no configured agent, it may be a specialist. */
export async function withSpecialists(
  seeds: TaskSeed[],
  { agents }: Settings,
  { project, layout, base }: { project: Project; layout: RunLayout; base: string },
): Promise<TaskSeed[]> {
  const named = new Set(seeds.flatMap(partsOf).flatMap(({ fields }) => fields.agent ?? []));
  const candidates = [...named].filter((name) => !Object.hasOwn(agents, name));
  if (candidates.length === 0) return seeds;

  const specialists = openSpecialists(await openStore(repositoryOf(project), layout.store), base);
  const known = await specialists.names();
  const found = new Map<string | undefined, TaskFields>();
  for (const name of candidates.filter((each) => known.includes(each.toLowerCase()))) {
    found.set(name, { ...(await specialists.fieldsOf(name, "The plan")), agent: undefined });
  }
  const withSpecialist = (part: PlanTask): PlanTask => ({
    ...part,
    fields: { ...part.fields, ...found.get(part.fields.agent) },
  });
  return seeds.map((seed) => ({
    ...seed,
    unit: { ...seed.unit, stages: seed.unit.stages.map((all) => all.map(withSpecialist)) },
  }));
}

function byName(paths: string[]): Map<string, string> {
  return new Map(
    paths.flatMap((path) => {
      const name = SPECIALIST_FILE.exec(path)?.[1];
      return name ? [[name.toLowerCase(), path]] : [];
    }),
  );
}

function readSpecialist(name: string, source: string, path: string): Pick<TaskFields, "specialist" | "approval"> {
  const refuse = (problem: string): Error => new DeputantError("bad-specialist", `${path}: ${problem}`);
  const text = source.replace(/\r\n?/g, "\n").trim();
  if (text.includes("\0")) throw refuse("it is not UTF-8 text.\nSave it as UTF-8.");
  const [, head, body = text] = /^---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)(.*)/s.exec(text) ?? [];
  if (body === text && text.startsWith("---")) throw refuse("its front matter has no closing --- line.");
  if (!body.trim()) throw refuse("it has no instructions.\nWrite them below the front matter.");

  let value: unknown;
  try {
    value = parse(head ?? "");
  } catch (error) {
    throw refuse(`its front matter is not valid YAML: ${messageOf(error)}`);
  }
  const parsed = frontMatterSchema.safeParse(value ?? {});
  if (!parsed.success) throw refuse('"targets" must list what it probes, as in: targets: [staging.example.com]');
  const { targets } = parsed.data;
  return { specialist: { name, instructions: body.trim(), targets }, ...(targets && { approval: true }) };
}
