import { createRequire } from "node:module";
import type Libsql from "libsql";

export type Database = Libsql.Database;
export type Statement = Libsql.Statement<unknown[]>;

/** The native library loads on first use, so that a command which opens no run does not wait for it. */
export function openDatabase(path: string): Database {
  const Native: typeof Libsql = createRequire(import.meta.url)("libsql");
  return new Native(path);
}
