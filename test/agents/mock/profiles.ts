import type { Profile } from "./profile.ts";
import { claude } from "./profiles/claude.ts";
import { codex } from "./profiles/codex.ts";

/** Every agent that the conformance suite runs. */
export const profiles: Profile[] = [claude, codex];
