import { generateContent } from "../gemini.ts";
import type { Profile } from "../profile.ts";

export const gemini: Profile = {
  name: "gemini",
  spec: "gemini",
  protocol: generateContent,
  env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "dummy-gemini-key-for-the-mock" }),
  silentOnReset: true,
  call(action) {
    if ("write" in action) {
      return { name: "write_file", input: { file_path: action.write.path, content: action.write.content } };
    }
    if ("shell" in action) return { name: "run_shell_command", input: { command: action.shell } };
    return { name: `mcp_${action.mcp.server}_${action.mcp.tool}`, input: action.mcp.input };
  },
  // With no model named, it first asks a small one how hard the task is.
  aside: ({ system }) =>
    system.includes("complexity_score") ? '{"complexity_reasoning": "Small.", "complexity_score": 10}' : undefined,
};
