import { chatCompletions } from "../chat-completions.ts";
import type { Profile } from "../profile.ts";

export const opencode: Profile = {
  name: "opencode",
  spec: "opencode",
  protocol: chatCompletions,
  env: () => ({ MOCK_OPENCODE_KEY: "dummy-opencode-key-for-the-mock" }),
  files: (url) => ({
    ".config/opencode/opencode.jsonc": `{
  // A provider of the user's own.
  "model": "mock/small",
  "provider": {
    "mock": {
      "npm": "@ai-sdk/openai-compatible",
      "options": { "baseURL": "${url}/v1", "apiKey": "{env:MOCK_OPENCODE_KEY}" },
      "models": { "small": {}, "thinking": { "reasoning": true }, "priced": { "cost": { "input": 1, "output": 10 } } },
    },
  },
}
`,
  }),
  // It counts a request only once the commands that it asked for have ended.
  uncountedWhenStopped: true,
  call(action) {
    if ("write" in action) {
      return { name: "write", input: { filePath: action.write.path, content: action.write.content } };
    }
    if ("shell" in action) return { name: "bash", input: { command: action.shell, description: "Run a command" } };
    return { name: `${action.mcp.server}_${action.mcp.tool}`, input: action.mcp.input };
  },
};
