import fc from "fast-check";
import { expect, test } from "vitest";
import { SettingsText } from "../../src/hosts/settings-text.ts";

const entry = { command: "/a b/node", args: ['say "hi"', "C:\\x", "請求"], env: { A: "$A" } };
const path = ["servers", "deputant"];
const open = (format, text) => new SettingsText("settings", format, text);
const isSubsequence = (part, whole) => [...whole].reduce((at, char) => at + (char === part[at]), 0) === part.length;

test("adding to JSON changes no byte that was there, and removing gives them all back", () => {
  const gap = fc.constantFrom("", " ", "\n\t", "\r\n    ", " // a, note\n", " /* , */ ");
  const object = (...members) =>
    fc
      .tuple(fc.shuffledSubarray(members, { minLength: 1 }), gap, gap, gap, fc.constantFrom("", ","))
      .map(([some, first, between, last, comma]) => `{${first}${some.join(`,${between}`)}${comma}${last}}`);
  const file = object('"a": {"url": "http://x"}', '"b" : {}').chain((servers) =>
    object(`"servers": ${servers}`, '"n": 1.50', '"list": [1,\n2]', '"big": 12345678901234567890'),
  );

  fc.assert(
    fc.property(fc.constantFrom("", "\ufeff", "// top\n"), file, gap, (start, body, end) => {
      const before = open("json", start + body + end);
      const added = before.with(path, entry);
      const removed = added.with(path, undefined);

      expect(added.at(...path)).toEqual(entry);
      expect(isSubsequence(before.text, added.text)).toBe(true);
      expect((before.at("servers") ? removed : removed.with(["servers"], undefined)).text).toBe(before.text);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("the same holds for TOML", () => {
  const tables = [
    "[servers.a] # mine\nargs = [\n  [1],\n]",
    '[servers."deputant-2"]\nn = 9007199254740993',
    "[x]",
    "# end",
  ];
  const file = fc.tuple(
    fc.constantFrom([], ["model = 'a' # why", "when = 2020-01-01"]),
    fc.shuffledSubarray(tables),
    fc.constantFrom("", "\n", "\n\n"),
    fc.constantFrom("\n", "\r\n"),
  );

  fc.assert(
    fc.property(file, ([top, some, end, eol]) => {
      const text = ([...top, ...some].join("\n") + end).replaceAll("\n", eol);
      const added = open("toml", text).with(path, entry);

      expect(added.at(...path)).toEqual(entry);
      expect(added.text.startsWith(text)).toBe(true);
      expect(added.with(path, undefined).text).toBe(text);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  ["json", '{"servers": {\n  "a": {}, // keep\n  "deputant": {}}}', '{"servers": {\n  "a": {} // keep\n  }}'],
  [
    "toml",
    '[servers.deputant]\na = 1\n\n# About b.\n[b]\n\n[ servers . "deputant".tools.X]\nc = 1\n[d]\n',
    "\n# About b.\n[b]\n[d]\n",
  ],
])("an entry that has since been moved in a %s file is removed without its neighbours", (format, text, left) => {
  expect(open(format, text).with(path, undefined).text).toBe(left);
});

test.each([
  ["json", '{"a": 1,\n"b" 2}', /settings:2: this is not valid JSON/],
  ["json", "[]", /the file should hold settings by name/],
  ["json", '{"servers": []}', /"servers" should hold settings by name/],
  ["json", '{"servers": {}, "servers": {}}', /each key once/],
  ["toml", 'a = 1\nkey = "secret', /^settings:2: [^\n]*$/],
  ["toml", 'servers = { a = { command = "x" } }', /each server as a \[servers.NAME\] table/],
])("%s such as %j is refused", (format, text, message) => {
  expect(() => open(format, text).with(path, entry)).toThrow(message);
});
