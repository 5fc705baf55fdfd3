import type { Profile } from "./profile.ts";
import { api } from "./profiles/api.ts";
import { claude } from "./profiles/claude.ts";
import { codex } from "./profiles/codex.ts";
import { gemini } from "./profiles/gemini.ts";
import { opencode } from "./profiles/opencode.ts";

/** Every agent that the conformance suite runs. */
export const profiles: Profile[] = [claude, codex, gemini, opencode, api];
