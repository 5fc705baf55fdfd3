// Runs after tsc, and replaces the two programs in dist/ with bundles: Node takes longer to find and link hundreds of
// small modules than to run them. The library stays as tsc wrote it, and dependencies stay in node_modules.
import { readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";

for (const name of readdirSync("dist")) if (name.startsWith("chunk-")) rmSync(`dist/${name}`);

await build({
  entryPoints: ["src/cli/main.ts", "src/sandbox/keeper/main.ts"],
  outdir: "dist",
  // At the depth of assets.js, which finds the assets from its own path.
  chunkNames: "chunk-[hash]",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20",
});
