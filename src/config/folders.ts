import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

export function userFile(env: NodeJS.ProcessEnv): string {
  return join(xdg(env, "XDG_CONFIG_HOME", ".config"), "deputant.json");
}

export function stateFolder(env: NodeJS.ProcessEnv): string {
  return xdg(env, "XDG_STATE_HOME", ".local/state");
}

export function cacheFolder(env: NodeJS.ProcessEnv): string {
  return xdg(env, "XDG_CACHE_HOME", ".cache");
}

export function expandHome(path: string, env: NodeJS.ProcessEnv): string {
  return path.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir());
}

function xdg(env: NodeJS.ProcessEnv, variable: string, usual: string): string {
  const folder = env[variable];
  return join(folder && isAbsolute(folder) ? folder : expandHome(`~/${usual}`, env), "deputant");
}
