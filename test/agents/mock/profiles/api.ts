import { anthropic } from "../anthropic.ts";
import { chatCompletions } from "../chat-completions.ts";
import { generateContent } from "../gemini.ts";
import type { Profile } from "../profile.ts";
import { responses } from "../responses.ts";

export const API_KEY = "dummy-api-key-for-the-mock";

function builtIn(name, model, protocol, env): Profile {
  return {
    name,
    spec: `api:${model}`,
    protocol,
    env,
    call(action) {
      if ("write" in action) return { name: "write", input: action.write };
      if ("shell" in action) return { name: "shell", input: { command: action.shell } };
      return { name: action.mcp.tool, input: action.mcp.input };
    },
  };
}

/** The built-in agent, at an OpenAI-compatible address. */
export const api = builtIn("api", "local/vendor/small:7b", chatCompletions, (url) => ({
  LOCAL_BASE_URL: `${url}/v1`,
  LOCAL_API_KEY: API_KEY,
}));

export const apiAnthropic = builtIn("api-anthropic", "anthropic/claude-sonnet-4-5", anthropic, (url) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: API_KEY,
}));

export const apiOpenai = builtIn("api-openai", "openai/gpt-5", responses, (url) => ({
  OPENAI_BASE_URL: `${url}/v1`,
  OPENAI_API_KEY: API_KEY,
}));

export const apiGoogle = builtIn("api-google", "google/gemini-2.5-pro", generateContent, (url) => ({
  GOOGLE_GEMINI_BASE_URL: url,
  GEMINI_API_KEY: API_KEY,
}));
