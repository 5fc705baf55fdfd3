// Builds dist/: the engine as tsc writes it, the grammars, and the dashboard's page as one bundle. Arguments go to tsc.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";

const { failed } = await execa("tsc", process.argv.slice(2), { preferLocal: true, stdio: "inherit", reject: false });
if (failed) process.exit(1);
chmodSync("dist/cli/main.js", 0o755);

// tsc leaves the output of a source that is gone. Emptying dist/ first would break a deputant that is running from it.
for (const path of readdirSync("dist", { recursive: true })) {
  const source = join("src", path.replace(/\.(d\.ts|js)$/, ".ts"));
  if (!existsSync(source) && !path.startsWith("grammars")) rmSync(join("dist", path), { recursive: true, force: true });
}

// Only the grammars that mutants use are shipped.
const treeSitter = "node_modules/@vscode/tree-sitter-wasm";
const grammars = ["javascript", "typescript", "tsx", "python", "go", "rust", "java"];
for (const name of ["tree-sitter", ...grammars.map((language) => `tree-sitter-${language}`)]) {
  cpSync(`${treeSitter}/wasm/${name}.wasm`, `dist/grammars/${name}.wasm`);
}
cpSync(`${treeSitter}/wasm/tree-sitter.js`, "dist/grammars/tree-sitter.cjs");
cpSync(`${treeSitter}/LICENSE`, "dist/grammars/LICENSE");

const { metafile } = await build({
  entryPoints: { page: "src/web/page/main.tsx" },
  outdir: "dist/web",
  bundle: true,
  format: "esm",
  minify: true,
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
