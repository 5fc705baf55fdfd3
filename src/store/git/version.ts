import { git } from "./git.ts";

/** The first git with `merge-tree --write-tree`. */
const OLDEST = [2, 38] as const;

/** `problem` says why this git will not do, and how to get one that will. */
export async function gitVersion(): Promise<{ version?: string; problem?: string }> {
  const version = /\d+\.\d+\S*/.exec(await git("/", ["--version"]).catch(() => ""))?.[0];
  const [major = 0, minor = 0] = version?.split(".").map(Number) ?? [];
  if (major > OLDEST[0] || (major === OLDEST[0] && minor >= OLDEST[1])) return { version };
  const install =
    process.platform === "darwin"
      ? "Install it with: brew install git"
      : "On Ubuntu: sudo add-apt-repository ppa:git-core/ppa && sudo apt-get install git\nOthers: https://git-scm.com/install/linux";
  return {
    version,
    problem: `deputant needs git ${OLDEST.join(".")} or later, and found ${version ?? "none"}.\n${install}`,
  };
}
