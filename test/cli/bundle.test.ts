// The other tests of the library import src/. These load what the build makes of it.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

test("the built library finds its own files, and the ai SDK reads its schemas with another copy of zod", async () => {
  const program = `
    import { asSchema } from "ai";
    import { agentTools } from "deputant";
    const { Delegate, ReadToolDoc } = await agentTools();
    const schema = await asSchema(Delegate.inputSchema).jsonSchema;
    console.log(JSON.stringify({ schema, manual: await ReadToolDoc.execute({ name: "RunPlan" }) }));`;

  const { stdout } = await execa("node", ["--input-type=module", "-e", program], { cwd: ROOT });

  const { schema, manual } = JSON.parse(stdout);
  expect(schema.properties.prompt).toMatchObject({ type: "string", description: expect.any(String) });
  expect(manual).toContain("# RunPlan");
});

test("the build keeps the licences of the libraries that it bundles, and of theirs", () => {
  const licences = readFileSync(`${ROOT}dist/LICENSES.txt`, "utf8");

  for (const name of ["zod", "execa", "cross-spawn"]) expect(licences).toMatch(new RegExp(`^${name} \\d`, "m"));
});

test.each([
  ["looks for its own file, which an ES module has no name for", /^(?! *\*).*\b__(dirname|filename)\b/m],
  ["is CommonJS and loaded with import(), which would leave it only a default export", /^export default require_/m],
])("no bundled library %s", (_, pattern) => {
  const files = [...readdirSync(`${ROOT}dist`).filter((name) => name.endsWith(".js")), "cli/main.js"];

  expect(files.filter((file) => pattern.test(readFileSync(`${ROOT}dist/${file}`, "utf8")))).toEqual([]);
});

test("the built command can read YAML", async () => {
  const p = project({ files: { ".agents/probe.md": "---\ntargets: []\n---\nLook.\n" } });
  const { stderr } = await p.cli(["review", "--lenses", "probe", ...p.flags]);

  expect(stderr).toContain('"targets" must list what it probes');
});
