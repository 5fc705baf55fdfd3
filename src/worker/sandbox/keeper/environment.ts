import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Folders } from "../confine/policy.ts";
import type { KeeperConfig } from "../protocol.ts";

const BASICS = /^(PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|USER|LOGNAME|SHELL|GIT_CONFIG_NOSYSTEM)$/;
const PROXIES = /^(https?|all|no)_proxy$/i;
const CERTIFICATES =
  /^(SSL_CERT_(FILE|DIR)|NIX_SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH)|PIP_CERT|CARGO_HTTP_CAINFO|npm_config_cafile|YARN_HTTPS_CA_FILE_PATH|BUNDLE_SSL_CA_CERT|COMPOSER_CAFILE|DENO_CERT)$/i;
const REGISTRIES =
  /^(npm_config_registry|YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_NPM_REGISTRY|PIP_((EXTRA_)?INDEX_URL|FIND_LINKS|TRUSTED_HOST)|UV_(DEFAULT_INDEX|(EXTRA_)?INDEX(_URL)?)|GO(PROXY|SUMDB)|CARGO_REGISTRIES_\w+_INDEX|MVNW_REPOURL|BUNDLE_MIRROR__\w+|BUN_CONFIG_REGISTRY|JSR_URL|POETRY_PYPI_MIRROR_URL|UV_FIND_LINKS)$/i;
const DOWNLOADS =
  /^(COREPACK_(INTEGRITY_KEYS|ENABLE_\w+|DEFAULT_TO_LATEST)|PIP_(DEFAULT_TIMEOUT|NO_INDEX|DISABLE_PIP_VERSION_CHECK)|UV_(NATIVE_TLS|SYSTEM_CERTS|HTTP_TIMEOUT|INDEX_STRATEGY)|DENO_TLS_CA_STORE|NODE_USE_SYSTEM_CA|TOX_(OVERRIDE|TESTENV_PASSENV))$/;
const TOOLCHAIN_FOLDERS = /^(JAVA_HOME(_\w+)?|GOROOT|DOTNET_ROOT|SDKROOT|DEVELOPER_DIR|NVM_BIN|ASDF_DIR|CONDA_PREFIX)$/;
const TOOLCHAIN_CHOICES =
  /^(RUSTUP_(TOOLCHAIN|AUTO_INSTALL)|(PYENV|RBENV|NODENV|(ASDF|MISE)_\w+)_VERSION|GO(FLAGS|TOOLCHAIN|PRIVATE|NOSUMDB|NOPROXY)|CC|CXX|PKG_CONFIG_PATH|LD_LIBRARY_PATH)$/;
const PASSED = [BASICS, PROXIES, CERTIFICATES, REGISTRIES, DOWNLOADS, TOOLCHAIN_FOLDERS, TOOLCHAIN_CHOICES];

/** Version managers look for these under HOME, which is a scratch folder, unless the variable says otherwise. */
const UNDER_HOME = {
  RUSTUP_HOME: [".rustup"],
  PYENV_ROOT: [".pyenv"],
  RBENV_ROOT: [".rbenv"],
  NODENV_ROOT: [".nodenv"],
  NVM_DIR: [".nvm"],
  VOLTA_HOME: [".volta"],
  ASDF_DATA_DIR: [".asdf"],
  MISE_DATA_DIR: [".local/share/mise"],
  SDKMAN_DIR: [".sdkman"],
  UV_PYTHON_INSTALL_DIR: [".local/share/uv/python"],
  PLAYWRIGHT_BROWSERS_PATH: [".cache/ms-playwright", "Library/Caches/ms-playwright"],
};

/** Caches of downloads. Each lies where the tool would put it in a home folder. */
const CACHES = {
  npm_config_cache: ".npm",
  PIP_CACHE_DIR: ".cache/pip",
  CARGO_HOME: ".cargo",
  GOMODCACHE: "go/pkg/mod",
  MAVEN_USER_HOME: ".m2",
  POETRY_CACHE_DIR: ".cache/pypoetry",
  COMPOSER_CACHE_DIR: ".cache/composer",
  NUGET_PACKAGES: ".nuget/packages",
};

/** Caches that hold a project's own code too, by their path in the run's cache. Maven's is named in its settings. */
const RUN_CACHES = { XDG_CACHE_HOME: "", GOCACHE: "go-build", GRADLE_USER_HOME: "gradle", DENO_DIR: "deno" };

/** The folders in a run's cache that hold only downloads, and so are links to the shared one. `node` is Corepack's. */
export const SHARED_DOWNLOADS = [
  ["uv", "yarn", "pnpm", "node", "node-gyp", "ms-playwright", "Cypress", "coursier"],
  ["maven/cached", "deno/npm", "deno/remote"],
].flat();

/** Maven 3.9 and 4 then keep downloads in `cached`, apart from what `mvn install` puts there. */
export const SPLIT_MAVEN_REPOSITORY = [
  "-Daether.enhancedLocalRepository.split=true",
  "-Daether.lrm.enhanced.split=true",
];

/** The part of the engine's environment that every command gets. */
export function inheritedVariables({ env, realHome, options }: KeeperConfig): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [name, folders] of Object.entries(UNDER_HOME)) {
    const path = [env[name] ?? folders.map((folder) => join(realHome, folder))].flat().find(existsSync);
    if (path) variables[name] = path;
  }
  for (const [name, value = ""] of Object.entries(env)) {
    if (options.extra.env.includes(name)) variables[name] = value;
    else if (REGISTRIES.test(name)) variables[name] = withoutLogins(value);
    else if (PASSED.some((pattern) => pattern.test(name))) variables[name] = value;
  }
  const userBase = env.PYTHONUSERBASE ?? join(realHome, ".local");
  if (existsSync(join(userBase, "lib"))) variables.PYTHONUSERBASE = userBase;
  // Go makes its module cache read-only, and then nothing could delete the folder around it.
  variables.GOFLAGS = `${variables.GOFLAGS ?? ""} -modcacherw`.trim();
  return variables;
}

/** Whether `inheritedVariables` reads this variable under default settings. */
export function isInherited(name: string): boolean {
  return name in UNDER_HOME || PASSED.some((pattern) => pattern.test(name));
}

/** The toolchains, certificates and registries that inherited variables point to. */
export function namedByVariables(variables: Record<string, string>): { paths: string[]; registries: string } {
  const valuesOf = (isWanted: (name: string) => boolean) =>
    Object.entries(variables).flatMap(([name, value]) => (isWanted(name) ? [value] : []));
  const registries = valuesOf((name) => REGISTRIES.test(name));
  const paths = valuesOf((name) => name in UNDER_HOME || TOOLCHAIN_FOLDERS.test(name) || CERTIFICATES.test(name));
  return { paths: [...paths, ...registries].filter(isAbsolute), registries: registries.join("\n") };
}

export function cacheVariables({ cache, runCache }: Folders): Record<string, string> {
  const below = (folder: string, paths: Record<string, string>) =>
    Object.entries(paths).map(([name, path]) => [name, join(folder, path)]);
  return Object.fromEntries([...below(cache, CACHES), ...below(runCache, RUN_CACHES)]);
}

/** Removes `user:password@` from every URL in the text. */
export function withoutLogins(text: string): string {
  return text.replace(/:\/\/[^\s/]*@/g, "://");
}
