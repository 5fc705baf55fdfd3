// Runs after tsc, and replaces the two programs in dist/ with bundles: Node takes longer to find and link hundreds of
// small modules than to run them. The library stays as tsc wrote it, and `dependencies` stay in node_modules.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

for (const name of readdirSync("dist")) if (name.startsWith("chunk-")) rmSync(`dist/${name}`);

await bundle("dist/LICENSES.txt", {
  entryPoints: ["src/cli/main.ts", "src/sandbox/keeper/main.ts"],
  outdir: "dist",
  // At the depth of assets.js, which finds the assets from its own path.
  chunkNames: "chunk-[hash]",
  splitting: true,
  external: Object.keys(dependencies),
  platform: "node",
  target: "node20",
  // commander is CommonJS, and requires Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});

await bundle("dist/web/LICENSES.txt", {
  entryPoints: { page: "src/web/page/main.tsx" },
  outdir: "dist/web",
  minify: true,
  target: "es2023",
  legalComments: "none",
  banner: { js: "/*! The licences of the libraries in this file are in LICENSES.txt, beside it. */" },
});

/** The licences of the libraries that a bundle holds go with it. */
async function bundle(licences, options) {
  const { metafile } = await build({ ...options, bundle: true, format: "esm", metafile: true });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = [...new Set(packages)].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${name} ${version}\n\n${readFileSync(join(folder, licence), "utf8")}`;
  });
  writeFileSync(licences, notices.join(`\n${"-".repeat(80)}\n\n`));
}
