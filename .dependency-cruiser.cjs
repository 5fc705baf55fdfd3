// Each folder under src/ may import only the folders listed for it, and the files at the top of src/
// other than index.ts. The shells reach the engine through index.ts, the public API.
const mayImport = {
  plan: [],
  config: [],
  kinds: [],
  core: ["plan", "config"],
  store: ["core", "kinds"],
  worker: ["store", "kinds"],
  views: ["core", "plan"],
  engine: ["core", "plan", "store", "worker/(jobs|agents/(result-block|find-result)|sandbox/mask|workspace/snapshot)"],
  runs: ["engine", "views", "core", "plan", "config", "store", "worker"],
  hosts: ["config", "store/git", "worker/(agents|sandbox)"],
  tools: ["runs", "config"],
  web: ["index.ts", "views"],
  cli: ["index.ts", "views", "hosts", "tools", "web"],
};

module.exports = {
  forbidden: [
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "plan-and-core-are-pure",
      severity: "error",
      from: { path: "^src/(plan|core)/" },
      to: { dependencyTypes: ["core"], pathNot: "^(node:)?path" },
    },
    {
      name: "a-worker-sees-no-journal-and-no-state",
      severity: "error",
      from: { path: "^src/worker/" },
      to: { path: "^src/core/|/journal\\.ts$", reachable: true },
    },
    {
      name: "evolve-consults-no-rule",
      severity: "error",
      from: { path: "^src/core/evolve\\.ts$" },
      to: {
        path: "^src/core/(schedule|need|limits|decide|requests|providers|reviews|scope|landing|status)",
        reachable: true,
      },
    },
    ...Object.entries(mayImport).map(([folder, allowed]) => ({
      name: `imports-of-${folder}`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^src/([^/]+/|index\\.ts)", pathNot: `^src/(${[folder, ...allowed].join("|")})` },
    })),
  ],
  options: {
    parser: "swc",
    // This parser reads no JSX, so biome.json says what the page may import.
    exclude: { path: "\\.tsx$" },
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
