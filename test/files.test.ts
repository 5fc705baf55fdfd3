import { readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { namesIn, textIn, writeWhole } from "../src/files.ts";
import { scratch, writeFiles } from "./support/scratch.ts";

test("what is missing, or lies under a file, reads as nothing", () => {
  const folder = scratch();
  writeFiles(folder, { note: "\ufeffhello" });

  expect(textIn(join(folder, "note"))).toBe("hello");
  for (const path of ["absent", "note/below"].map((name) => join(folder, name))) {
    expect([textIn(path), namesIn(path)]).toEqual([undefined, []]);
  }
});

test("a whole write replaces a link, is private, and leaves no draft even when it fails", () => {
  const folder = scratch();
  writeFiles(folder, { theirs: "kept", "taken/file": "" });
  symlinkSync("theirs", join(folder, "ours"));

  writeWhole(join(folder, "ours"), "new");
  expect(() => writeWhole(join(folder, "taken"), "new")).toThrow();

  expect(["theirs", "ours"].map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(["kept", "new"]);
  expect(statSync(join(folder, "ours")).mode & 0o777).toBe(0o600);
  expect(readdirSync(folder).sort()).toEqual(["ours", "taken", "theirs"]);
});
