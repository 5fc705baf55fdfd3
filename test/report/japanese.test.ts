import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { TRANSLATIONS, toJapanese, VARIES } from "../../src/views/japanese.ts";

test("each translated sentence is one that the engine still writes", () => {
  const files = globSync("src/**/*.ts", { ignore: ["src/views/japanese.ts"] });
  const source = files.map((file) => readFileSync(file, "utf8")).join("\n");
  // The source builds some sentences from clauses.
  const clauses = Object.keys(TRANSLATIONS).flatMap((english) =>
    english.split(VARIES).flatMap((piece) => piece.split(/[.,:] /)),
  );

  expect(
    clauses.filter(
      (clause) =>
        !source.includes(
          clause
            .trim()
            .replace(/^[.,:)]+|[.,:(]+$/g, "")
            .trim(),
        ),
    ),
  ).toEqual([]);
});

test.each([
  ["$& {2}.txt is outside the allowed paths. Undo that change.", "$& {2}.txt は許可されたパスの外にあります。"],
  [
    "3 turns gave no result. The last: It stalled.\nTwice.",
    "3 回のターンで結果が得られませんでした。最後の理由: It stalled.\nTwice.",
  ],
  ["An optional sentence of an agent's.", "An optional sentence of an agent's."],
])("what varies in a sentence is kept as it is (%#)", (english, japanese) => {
  expect(toJapanese(english)).toBe(japanese);
});
