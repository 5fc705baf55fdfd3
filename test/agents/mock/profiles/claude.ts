import { anthropic } from "../anthropic.ts";
import type { Profile } from "../profile.ts";

export const claude: Profile = {
  name: "claude",
  spec: "claude",
  protocol: anthropic,
  env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "sk-ant-dummy-key-for-the-mock" }),
  subscriber: (url) => ({ ANTHROPIC_BASE_URL: url, CLAUDE_CODE_OAUTH_TOKEN: "dummy-token-for-the-mock" }),
  call(action) {
    if ("write" in action) {
      return { name: "Write", input: { file_path: action.write.path, content: action.write.content } };
    }
    if ("shell" in action) return { name: "Bash", input: { command: action.shell } };
    return { name: `mcp__${action.mcp.server}__${action.mcp.tool}`, input: action.mcp.input };
  },
};
