// The user's own package settings, cut down to where packages come from and which tool versions run.
// Only listed settings are kept, so no login is.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as toml from "smol-toml";
import * as yaml from "yaml";
import { orUndefined } from "../../../errors.ts";
import { findExecutable, namesIn, realPath } from "../../../files.ts";
import type { KeeperConfig } from "../protocol.ts";
import { withoutLogins } from "./environment.ts";

export interface SettingsFile {
  text: string;
  /** Where the tool looks for it: below the scratch home, or below the folder that a variable names. */
  path: string;
  below?: "CARGO_HOME" | "GRADLE_USER_HOME";
  /** Points the tool to the file, or to its folder, where its usual place differs between systems. */
  variable?: { name: string; isFolder?: boolean };
}

export interface ToolSettings {
  files: SettingsFile[];
  /** Options for every Java process, which name the user's trust store. */
  java: string[];
  /** All the text that may name a registry or a certificate, the machine's own settings included. */
  named: string;
}

const NPM =
  /^[ \t]*((@[^\s:]+:)?registry|ca(\[\])?|cafile|strict-ssl|nodedir|ignore-scripts|omit-lockfile-registry-resolved)\s*=.*/gm;
const YARN_1 = /^"?((@[^\s:]+:)?registry|cafile|strict-ssl)"?[ \t].*/gm;
const YARN =
  /^(npmRegistryServer|npmScopes(\.[^.]+(\.npmRegistryServer)?)?|(httpsCa|ca)FilePath|enableStrictSsl|unsafeHttpWhitelist)$/;
const BUN = /^install(\.(cafile|registry(\.url)?|scopes(\.[^.]+(\.url)?)?))?$/;
/** A section's heading, or a setting with its indented continuation lines. */
const PIP =
  /^(\[.+\]|((extra[-_])?index[-_]url|find[-_]links|no[-_]index|trusted[-_]host|cert)\s*[=:].*(\n[ \t]+\S.*)*)/gm;
const UV =
  /^(pip|(pip\.)?((extra-)?index-url|find-links|index-strategy)|index(\.(name|url|default|explicit|format))?|native-tls|system-certs|allow-insecure-host)$/;
const CARGO =
  /^((source|registries)(\.[^.]+)?|source\..+\.(replace-with|registry|local-registry|directory)|registries\..+\.(index|protocol)|registry(\.default)?|http(\.(cainfo|check-revoke))?|net(\.(offline|git-fetch-with-cli))?)$/;
const GO = /^GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE|INSECURE|TOOLCHAIN)=.*/gm;
const GEM = /^:?(sources|ssl_ca_cert):.*(\n[ \t]*-[ \t].*)*/gm;
const BUNDLER = /^"?BUNDLE_(MIRROR__|SSL_CA_CERT).*/gm;
/** `repositories` is a list, or a table by name. */
const COMPOSER = /^(repositories(\.(?!.*(pass|token|auth|options))[\w.-]+)?|config(\.ca(file|path))?)$/i;
const GRADLE = /^org\.gradle\.java\.(home|installations\.paths)\s*=.*/gm;
const MISE = /^tools(\.|$)/;
const TRUST_STORE = /javax\.net\.ssl\.trustStore(Type|Password)?=("[^"]*"|[^\s"']+)/g;
const JAVA_OPTIONS = ["JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JAVA_OPTS", "MAVEN_OPTS", "GRADLE_OPTS"];
/** A Gradle script is a program, which cannot be cut down. One that may hold a login is left out. */
const MAY_LOG_IN = /credential|passw|token|secret|authoriz|api_?key/i;

export function readToolSettings({ env, realHome }: KeeperConfig): ToolSettings {
  const home = (path: string) => join(realHome, path);
  const config = (path: string) => join(env.XDG_CONFIG_HOME ?? home(".config"), path);
  const library = (path: string) => join(home("Library/Application Support"), path);
  const cargo = env.CARGO_HOME ?? home(".cargo");
  const gradle = env.GRADLE_USER_HOME ?? home(".gradle");
  const gradleProperties = read(join(gradle, "gradle.properties"));
  const npm = [
    read(config("pnpm/rc"), home("Library/Preferences/pnpm/rc")),
    read(env.npm_config_userconfig, env.NPM_CONFIG_USERCONFIG, home(".npmrc")),
  ];
  const pip = read(env.PIP_CONFIG_FILE, library("pip/pip.conf"), config("pip/pip.conf"), home(".pip/pip.conf"));
  const composer = [env.COMPOSER_HOME, config("composer"), home(".composer")].map((at) => at && `${at}/config.json`);

  const files: SettingsFile[] = [
    { path: ".npmrc", variable: { name: "NPM_CONFIG_USERCONFIG" }, text: lines(npm.join("\n"), NPM) },
    { path: ".yarnrc", text: lines(read(home(".yarnrc")), YARN_1) },
    { path: ".yarnrc.yml", text: keys(yaml, read(home(".yarnrc.yml")), YARN) },
    { path: ".bunfig.toml", text: keys(toml, read(config(".bunfig.toml"), home(".bunfig.toml")), BUN) },
    { path: ".config/pip/pip.conf", variable: { name: "PIP_CONFIG_FILE" }, text: lines(pip, PIP) },
    { path: ".config/uv/uv.toml", text: keys(toml, read(env.UV_CONFIG_FILE, config("uv/uv.toml")), UV) },
    {
      path: "config.toml",
      below: "CARGO_HOME",
      text: keys(toml, read(`${cargo}/config`, `${cargo}/config.toml`), CARGO),
    },
    {
      path: ".config/go/env",
      variable: { name: "GOENV" },
      text: lines(read(env.GOENV, config("go/env"), library("go/env")), GO),
    },
    { path: ".m2/settings.xml", text: mavenSettings(read(home(".m2/settings.xml")), read(mavenConfig(env))) },
    { path: ".m2/toolchains.xml", text: withoutComments(read(home(".m2/toolchains.xml"))) },
    { path: "gradle.properties", below: "GRADLE_USER_HOME", text: lines(gradleProperties, GRADLE) },
    ...gradleScripts(gradle),
    { path: ".gemrc", text: lines(read(home(".gemrc"), config("gem/gemrc")), GEM) },
    { path: ".bundle/config", text: lines(read(env.BUNDLE_USER_CONFIG, home(".bundle/config")), BUNDLER) },
    {
      path: ".composer/config.json",
      variable: { name: "COMPOSER_HOME", isFolder: true },
      text: keys(JSON, read(...composer), COMPOSER),
    },
    { path: ".nuget/NuGet/NuGet.Config", text: nugetSettings(read(home(".nuget/NuGet/NuGet.Config"))) },
    { path: ".tool-versions", text: read(home(".tool-versions")) },
    {
      path: ".config/mise/config.toml",
      variable: { name: "MISE_GLOBAL_CONFIG_FILE" },
      text: keys(toml, read(env.MISE_GLOBAL_CONFIG_FILE, config("mise/config.toml")), MISE),
    },
  ];
  // Inside the sandbox, these would name the scratch home.
  const expand = (text: string) =>
    text.replace(/(~|\$HOME|\$\{(HOME|env\.HOME|user\.home)\})(?=\/)(?<!\w~)/g, () => realHome);
  const kept = files
    .filter(({ text }) => text.trim())
    .map((file) => ({ ...file, text: expand(withoutLogins(file.text)) }));

  const options = [gradleProperties, read(home(".mavenrc")), ...JAVA_OPTIONS.map((name) => env[name])].join("\n");
  const java = (options.replace(/^\s*#.*/gm, "").match(TRUST_STORE) ?? []).map((option) => `-D${expand(option)}`);
  // The tools read the machine's settings for themselves, but their registries have to be allowed.
  const machine = [
    lines(read("/etc/pip.conf", "/etc/xdg/pip/pip.conf"), PIP),
    lines(read(join(dirname(process.execPath), "../etc/npmrc"), "/etc/npmrc"), NPM),
    keys(toml, read("/etc/uv/uv.toml"), UV),
  ];
  const texts = kept.map(({ text }) => text.replace(/^\s*(\/\/|\/?\*|#).*|\b(xmlns|xsi)[:\w]*="[^"]*"/gm, ""));
  return { files: kept, java, named: [...texts, ...java, ...machine].join("\n") };
}

/** The certificates, toolchains and local package folders that the settings name. */
export function pathsIn(named: string): string[] {
  return named.match(/(?<=([=:][ \t]*"?|^[ \t]+|^cafile "?|<jdkHome>|file:\/\/))\/(?!\/)[^"<\n]*[^"<\s]/gm) ?? [];
}

/** Maven expands the variable, so that what a command installs stays in its run's cache. */
function mavenSettings(user: string, installed: string): string {
  const all = (name: string) => `<${name}s>${elements(`${user}${installed}`, name).join("\n")}</${name}s>`;
  const sections = ["mirror", "profile", "activeProfile", "pluginGroup"].map(all).join("\n");
  const kept = sections
    .replace(/<properties>.*?<\/properties>/gs, "")
    .replace(/<mirror>(?:(?!<\/mirror>).)*<blocked>true.*?<\/mirror>/gs, "");
  return `<settings>\n<localRepository>\${env.XDG_CACHE_HOME}/maven</localRepository>\n${kept}\n</settings>`;
}

function mavenConfig(env: NodeJS.ProcessEnv): string | undefined {
  const mvn = realPath(findExecutable("mvn", env) ?? "");
  return mvn && join(dirname(mvn), "../conf/settings.xml");
}

function nugetSettings(text: string): string {
  const sections = ["packageSources", "disabledPackageSources", "packageSourceMapping"];
  const kept = sections.flatMap((name) => elements(text, name)).join("\n");
  return kept && `<configuration>\n${kept}\n</configuration>`;
}

function gradleScripts(folder: string): SettingsFile[] {
  const more = namesIn(join(folder, "init.d"));
  return ["init.gradle", "init.gradle.kts", ...more.map((name) => `init.d/${name}`)]
    .map((path): SettingsFile => ({ path, below: "GRADLE_USER_HOME", text: read(join(folder, path)) }))
    .filter(({ text }) => !MAY_LOG_IN.test(text));
}

function lines(text: string, kept: RegExp): string {
  return text.match(kept)?.join("\n") ?? "";
}

/** Each XML element of that name, as it is written. */
function elements(text: string, name: string): string[] {
  return withoutComments(text).match(new RegExp(`<${name}\\s*>.*?</${name}\\s*>`, "gs")) ?? [];
}

function withoutComments(xml: string): string {
  return xml.replace(/<!--.*?-->/gs, "");
}

interface Format {
  parse(text: string): unknown;
  stringify(value: unknown): string;
}

/** Keeps the tables and values whose dotted key matches. The items of a list have the list's key. */
function keys(format: Format, text: string, kept: RegExp): string {
  const filter = (value: unknown, prefix: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => filter(item, prefix));
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).filter(([key]) => kept.test(prefix + key));
    return Object.fromEntries(entries.map(([key, inner]) => [key, filter(inner, `${prefix}${key}.`)]));
  };
  // The tool itself refuses a file that does not parse, which must not stop projects that do not use that tool.
  return text && (orUndefined(() => format.stringify(filter(format.parse(text) ?? {}, ""))) ?? "");
}

/** The text of the first file that can be read. */
function read(...paths: (string | undefined)[]): string {
  for (const path of paths) {
    try {
      if (path) return new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n");
    } catch {}
  }
  return "";
}
