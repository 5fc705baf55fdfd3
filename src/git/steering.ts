const INSTRUCTIONS = /^((agents?|claude|gemini|qwen)(\.local|\.override)?|copilot-instructions)\.md$/;
const SETTINGS = /^(deputant\.json|opencode\.jsonc?|\.mcp\.json|\.(cursor|windsurf|cline)rules|\.aider\.conf\.yml)$/;
const FOLDERS = /^\.(claude|codex|gemini|qwen|agents?|opencode|cursor|windsurf|deputant)$/;

/**
 * Whether an agent that works in the tree would take instructions or settings from this path. Case is ignored, as it
 * is on macOS, and a folder's name counts by itself, since it may be a link.
 */
export function isSteering(path: string): boolean {
  const names = path.toLowerCase().split("/");
  return names.some((name) => INSTRUCTIONS.test(name) || SETTINGS.test(name) || FOLDERS.test(name));
}
