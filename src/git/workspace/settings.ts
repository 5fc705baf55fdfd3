import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fieldsOf, tryGit } from "../git.ts";
import type { Repository } from "../repository.ts";

/** The user's git settings that decide which files belong in a commit, and in what form. */
export interface GitSettings {
  config: [key: string, value: string][];
  excludes: string;
  attributes: string;
}

const WANTED = String.raw`^(filter\..*|core\.(excludesfile|ignorecase|precomposeunicode))$`;

export async function readGitSettings({ root, commonDir }: Repository): Promise<GitSettings> {
  const { stdout } = await tryGit(root, ["config", "-z", "--get-regexp", WANTED]);
  const config = new Map(
    fieldsOf(stdout).map((field) => {
      const [key = "", ...lines] = field.split("\n");
      return [key, lines.length > 0 ? lines.join("\n") : "true"];
    }),
  );
  const globalExcludes =
    config.get("core.excludesfile")?.replace(/^~(?=\/)/, homedir()) ??
    join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");

  // Agents can read all this, and must not learn where the checkout is. Filters run in the workspace's top folder.
  const relocate = (text: string) => text.replaceAll(commonDir, ".git").replaceAll(root, ".");
  const read = async (path: string) => relocate(await readFile(path, "utf8").catch(() => ""));
  return {
    config: [...config]
      .filter(([key]) => !/^(core\.excludesfile|filter\.lfs\.)/.test(key))
      .map(([key, value]) => [key, relocate(value)]),
    excludes: `${await read(resolve(root, globalExcludes))}\n${await read(join(commonDir, "info", "exclude"))}`,
    attributes: await read(join(commonDir, "info", "attributes")),
  };
}
