import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findRepository } from "../../src/store/git/repository.ts";
import { watchCheckout } from "../../src/worker/checkout-watch.ts";
import { gitIn, scratchRepository, writeFiles } from "../support/scratch.ts";

test("every change since the watch began is listed, and nothing from before", async () => {
  const root = scratchRepository({ clean: "1", dirty: "1", left: "1", reverted: "1" });
  writeFiles(root, { dirty: "22", left: "22", reverted: "22", "new/kept": "", "new/lost": "" });
  const changes = await watchCheckout(await findRepository(root));
  gitIn(root, "branch", "deputant/plan");
  expect(await changes()).toEqual([]);

  writeFiles(root, { clean: "333", dirty: "333", reverted: "1", "new/ü": "", ".git/hooks/pre-commit": "" });
  rmSync(join(root, "new/lost"));
  gitIn(root, "config", "core.pager", "cat");
  gitIn(root, "checkout", "-q", "-b", "other");
  const files = ["clean", "dirty", "new/lost", "new/ü", "reverted"];
  expect(await changes()).toEqual([".git/config", ".git/hooks/pre-commit", "HEAD", ...files]);
});
