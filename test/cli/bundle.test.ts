// The other tests of the library import src/. These load what the build makes of it.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";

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

test("no bundled library looks for its own file, which an ES module has no name for", () => {
  const chunks = readdirSync(`${ROOT}dist`).filter((name) => name.endsWith(".js"));
  const uses = (file) => /^(?! *\*).*\b__(dirname|filename)\b/m.test(readFileSync(`${ROOT}dist/${file}`, "utf8"));

  expect([...chunks, "cli/main.js"].filter(uses)).toEqual([]);
});
