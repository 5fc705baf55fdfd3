// The few files of a commit that decide how it is set up and tested.
import { fieldsOf } from "../git/git.ts";
import { emptyTreeLike, readFiles } from "../git/objects.ts";
import { type Store, storeGit } from "../git/store.ts";

/** Object ids by path. */
export type Listing = ReadonlyMap<string, string>;

export interface Project {
  paths: string[];
  has(path: string): boolean;
  /** Empty for a file that is missing. */
  read(path: string): Promise<string>;
  /** The texts in the same order, for one call to git. */
  readAll(paths: string[]): Promise<string[]>;
}

export interface Commands {
  setup?: string;
  test?: string;
  /** The part of set-up that builds from the project's own source. */
  rebuild?: string;
}

const NAMES = [
  /package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?/,
  /\.npmrc|\.yarnrc(\.yml)?|\.nvmrc|\.python-version|\.tool-versions|patches\/[^/]+\.patch/,
  /pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.lock|Pipfile(\.lock)?|[^/]*(requirements|constraints)[^/]*\.txt|requirements\/[^/]+\.txt/,
  /go\.(mod|sum|work)|Cargo\.(toml|lock)|rust-toolchain(\.toml)?|(GNUm|M|m)akefile/,
  /Gemfile(\.lock)?|composer\.(json|lock)|mix\.(exs|lock)|pom\.xml|[^/]+\.gradle(\.kts)?|[^/]+\.csproj/,
];
/** Manifests and lockfiles, in any folder. */
export const MANIFEST = new RegExp(`(^|/)(${NAMES.map((name) => name.source).join("|")})$`);
const TEST_FILE = /(^|\/)(test[^/]*\.py|conftest\.py|__init__\.py|pytest\.ini)$|_test\.(py|go)$/;

const latest = new WeakMap<Store, { commit: string; listing: Listing }>();

/** Found as a difference from the last commit asked about, so the size of the repository hardly counts. */
export async function listProject(store: Store, commit: string): Promise<Listing> {
  const from = latest.get(store) ?? { commit: emptyTreeLike(commit), listing: new Map() };
  if (from.commit === commit) return from.listing;

  const fields = fieldsOf(await storeGit(store, ["diff-tree", "-r", "-z", "--no-renames", from.commit, commit]));
  const listing = new Map(from.listing);
  for (let index = 0; index < fields.length; index += 2) {
    const path = fields[index + 1] ?? "";
    if (!MANIFEST.test(path) && !TEST_FILE.test(path)) continue;
    const [, , , id = "", status] = fields[index]?.split(" ") ?? [];
    if (status === "D") listing.delete(path);
    else listing.set(path, id);
  }
  latest.set(store, { commit, listing });
  return listing;
}

const texts = new Map<string, string>();
const REMEMBERED = 4096;

export function openProject(store: Store, commit: string, listing: Listing): Project {
  async function readAll(paths: string[]): Promise<string[]> {
    const known = paths.map((path) => (listing.has(path) ? texts.get(listing.get(path) ?? "") : ""));
    const unread = paths.filter((_, index) => known[index] === undefined);
    const files = await readFiles(store, commit, unread);
    if (texts.size >= REMEMBERED) texts.clear();
    return paths.map((path, index) => {
      const text = known[index] ?? new TextDecoder().decode(files.get(path)?.content);
      texts.set(listing.get(path) ?? "", text);
      return text;
    });
  }
  return {
    paths: [...listing.keys()].sort(),
    has: (path) => listing.has(path),
    read: async (path) => (await readAll([path])).join(""),
    readAll,
  };
}
