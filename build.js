// Builds dist/: each module and its types as tsc writes them, the programs and the dashboard's page as bundles, and the
// grammars. Arguments go to tsc.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";

/**
 * The libraries that load at every start. Each is many files, and Node takes about half a millisecond for each.
 * Import them statically: from `import()`, a bundled CommonJS package gives only a default export.
 */
const BUNDLED = [
  ...["@modelcontextprotocol/server", "chalk", "cli-truncate", "commander", "execa", "jsonc-parser", "jsonrepair"],
  ...["lru-cache", "mustache", "p-limit", "picomatch", "smol-toml", "string-width", "wrap-ansi", "yaml", "zod"],
];
const LICENCES_NOTE = "/*! The licences of the libraries in this file are in the nearest LICENSES.txt. */";
/** Some of those libraries are CommonJS, and call `require` for Node's own modules. */
const REQUIRE = 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);';

const manifest = JSON.parse(readFileSync("package.json", "utf8"));

const { failed } = await execa("tsc", process.argv.slice(2), { preferLocal: true, stdio: "inherit", reject: false });
if (failed) process.exit(1);

// These replace tsc's files of the same names. They share their chunks, so a process has one copy of each module.
const entries = [
  ...Object.values(manifest.bin),
  ...Object.values(manifest.exports).map((entry) => entry.default),
  "dist/worker/sandbox/keeper/main.js",
];
const programs = await bundle("dist", {
  entryPoints: entries.map(sourceOf),
  outbase: "src",
  platform: "node",
  mainFields: ["module", "main"],
  external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
  splitting: true,
  // Chunks lie at the top of dist/, as files.ts does in src/, so that it finds the package's folder from either.
  chunkNames: "[name]-[hash]",
  sourcemap: true,
  sourcesContent: false,
  banner: { js: `${LICENCES_NOTE}\n${REQUIRE}` },
});
chmodSync(manifest.bin.deputant, 0o755);

const page = await bundle("dist/web", {
  entryPoints: { page: "src/web/page/main.tsx" },
  minify: true,
  banner: { js: LICENCES_NOTE },
});

// Only the grammars that mutants use are shipped.
const treeSitter = "node_modules/@vscode/tree-sitter-wasm";
const grammars = ["javascript", "typescript", "tsx", "python", "go", "rust", "java"];
for (const name of ["tree-sitter", ...grammars.map((language) => `tree-sitter-${language}`)]) {
  cpSync(`${treeSitter}/wasm/${name}.wasm`, `dist/grammars/${name}.wasm`);
}
cpSync(`${treeSitter}/wasm/tree-sitter.js`, "dist/grammars/tree-sitter.cjs");
cpSync(`${treeSitter}/LICENSE`, "dist/grammars/LICENSE");

// What earlier builds left goes last, so that dist/ is never empty under a deputant that is starting from it.
for (const name of readdirSync("dist", { recursive: true })) {
  const path = join("dist", name);
  const isCurrent = [...programs, ...page].includes(path) || name.startsWith("grammars") || existsSync(sourceOf(path));
  if (!isCurrent) rmSync(path, { recursive: true, force: true });
}

function sourceOf(built) {
  return built.replace("dist/", "src/").replace(/\.(d\.ts|js)$/, ".ts");
}

/** Writes a bundle with the licences of the libraries in it, and returns the paths that it wrote. */
async function bundle(outdir, options) {
  const shared = { bundle: true, format: "esm", target: "es2023", metafile: true, legalComments: "none" };
  const { metafile } = await build({ ...shared, ...options, outdir });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = [...new Set(packages)].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${name} ${version}\n\n${readFileSync(join(folder, licence), "utf8")}`;
  });
  const licences = join(outdir, "LICENSES.txt");
  writeFileSync(licences, notices.join(`\n${"-".repeat(80)}\n\n`));
  return [...Object.keys(metafile.outputs), licences];
}
