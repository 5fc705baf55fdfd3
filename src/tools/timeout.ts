import { duration, toMs } from "../config/schema.ts";
import { DeputantError } from "../errors.ts";

/** A host's timeout, in milliseconds. */
export function timeoutOf(time: string): number {
  const { error } = duration.safeParse(time);
  if (error) throw new DeputantError("bad-setting", `--call-timeout ${error.issues[0]?.message}.`);
  return toMs(time);
}
