import assert from "node:assert/strict";
import { test } from "node:test";
import { addNote, listNotes } from "../src/notes.js";

test("a note that was added is listed", () => {
  addNote("Buy milk");
  assert.equal(listNotes().at(-1).text, "Buy milk");
});
