import type { Profile } from "../profile.ts";
import { responses } from "../responses.ts";

export const codex: Profile = {
  name: "codex",
  spec: "codex",
  protocol: responses,
  env: () => ({ MOCK_API_KEY: "sk-dummy-key-for-the-mock" }),
  files: (url) => ({
    ".codex/config.toml": `model_provider = "mock"

[model_providers.mock]
name = "Mock"
base_url = "${url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
`,
  }),
  // Its default model reaches every tool through JavaScript.
  call(action) {
    const run = (tool, input) => ({ name: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}));` });
    if ("shell" in action) return run("exec_command", { cmd: action.shell });
    if ("mcp" in action) return run(`mcp__${action.mcp.server}__${action.mcp.tool}`, action.mcp.input);
    const lines = action.write.content.replace(/\n$/, "").replace(/^/gm, "+");
    return run("apply_patch", `*** Begin Patch\n*** Add File: ${action.write.path}\n${lines}\n*** End Patch`);
  },
};
