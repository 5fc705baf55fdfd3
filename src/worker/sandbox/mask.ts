import { STAND_IN } from "../../text.ts";

const SECRET_NAME = /(^|_)(API_?KEY|KEY|PAT|PASS|AUTH|DSN)$|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL/i;
const SETTING_NAME = /_(FILE|PATH|DIR|HOME|URL|HELPER|PROVIDER|TOKENS|LIMIT)$/i;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/;
/** A short value, or a word such as `postgres`, also occurs in ordinary text, which masking would corrupt. */
const ORDINARY = /^(.{0,7}|[a-z]{8,9})$/;
/** A Claude subscription's tokens, which deputant does not read and so knows only by their shape. */
const LOGIN_TOKEN = /sk-ant-o[ar]t\d+-[\w-]{40,}/g;

/** Each secret as it is, and as it appears inside a JSON string. */
export function formsOf(secrets: string[]): string[] {
  return [...new Set(secrets.filter(Boolean).flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]))];
}

/** Replaces each login token and stand-in, and each form of each secret. */
export function maskSecrets(text: string, secrets: string[]): string {
  return formsOf(secrets)
    .sort((a, b) => b.length - a.length)
    .reduce((masked, form) => masked.replaceAll(form, "[masked]"), text)
    .replace(LOGIN_TOKEN, "[masked]")
    .replace(STAND_IN, "[masked]");
}

/** A copy of plain data with each secret in its strings replaced. */
export function maskWithin<T>(data: T, secrets: string[]): T {
  const mask = (_: string, value: unknown): unknown =>
    typeof value === "string" ? maskSecrets(value, secrets) : value;
  return JSON.parse(JSON.stringify(data, mask));
}

export function knownSecrets(env: Record<string, string | undefined>): string[] {
  return [...new Set(namedSecrets(env).map(([, value]) => value))];
}

/** The values of secret-looking variables, and the passwords in URLs, where they are long enough to mask safely. */
export function namedSecrets(env: Record<string, string | undefined>): [name: string, value: string][] {
  return Object.entries(env)
    .map(([name, value = ""]): [string, string] => {
      const secret = SECRET_NAME.test(name) && !SETTING_NAME.test(name) ? value : (URL_PASSWORD.exec(value)?.[1] ?? "");
      return [name, secret.trim()];
    })
    .filter(([, value]) => !ORDINARY.test(value));
}
