import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { optionsSchema } from "../../src/config/schema.ts";

test("the JSON Schema for editors is the one that settings are checked against", async () => {
  const schema = {
    title: "deputant settings",
    allowComments: true,
    allowTrailingCommas: true,
    ...z.toJSONSchema(optionsSchema),
  };

  await expect(`${JSON.stringify(schema, undefined, 2)}\n`).toMatchFileSnapshot("../../assets/schema.json");
});

test("the manual names every setting", () => {
  const manual = readFileSync(new URL("../../docs/configuration.md", import.meta.url), "utf8");

  expect(Object.keys(optionsSchema.shape).filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
