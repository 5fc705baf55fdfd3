// Runs after tsc, and replaces the two programs in dist/ with bundles: Node takes longer to find and link hundreds of
// small modules than to run them. The library stays as tsc wrote it, and dependencies stay in node_modules.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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

// The dashboard's page holds its libraries, so their licences go with it.
const { metafile } = await build({
  entryPoints: { page: "src/web/page/main.tsx" },
  outdir: "dist/web",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  metafile: true,
  legalComments: "none",
  banner: { js: "/*! The licences of the libraries in this file are in LICENSES.txt, beside it. */" },
});

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const notices = [...new Set(packages)].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `${name} ${version}\n\n${readFileSync(join(folder, licence), "utf8")}`;
});
writeFileSync("dist/web/LICENSES.txt", notices.join(`\n${"-".repeat(80)}\n\n`));
