// Small changes for reviewers to judge. Each is right as it stands. A defect replaces some of its code, and drops the
// one test that would fail, so that only a reviewer can stop it.

export const CHANGES = [
  {
    name: "paginate",
    task: "Export `paginate(items, page, size)`, which returns `{ items, pages }`. Pages count from 1, and a last page may be short. Throw a RangeError unless `page` and `size` are positive integers.",
    code: `export function paginate(items, page, size) {
  if (![page, size].every((value) => Number.isInteger(value) && value > 0)) {
    throw new RangeError("page and size must be positive integers");
  }
  const start = (page - 1) * size;
  return {
    items: items.slice(start, start + size),
    pages: Math.ceil(items.length / size),
  };
}`,
    tests: {
      "returns the page": "assert.deepEqual(paginate([1, 2, 3, 4], 2, 2), { items: [3, 4], pages: 2 });",
      "counts a short last page": "assert.deepEqual(paginate([1, 2, 3], 2, 2), { items: [3], pages: 2 });",
      "refuses a bad page": "for (const page of [0, 1.5]) assert.throws(() => paginate([], page, 2), RangeError);",
      "refuses a bad size": "assert.throws(() => paginate([], 1, 0), RangeError);",
    },
    defects: [
      ["Off by one", "Math.ceil", "Math.floor", "counts a short last page"],
      ["Half a requirement", "[page, size]", "[page]", "refuses a bad size"],
    ],
  },
  {
    name: "uploadPath",
    task: "Export `uploadPath(root, name)`, which returns the absolute path of the file `name` in the folder `root`. `name` comes from a URL, so decode it. Throw unless the path lies inside `root`.",
    code: `import { resolve, sep } from "node:path";

export function uploadPath(root, name) {
  const folder = resolve(root);
  const path = resolve(folder, decodeURIComponent(name));
  const prefix = folder.endsWith(sep) ? folder : folder + sep;
  if (path === folder || !path.startsWith(prefix)) {
    throw new Error("The path is outside the folder");
  }
  return path;
}`,
    tests: {
      "decodes the name": 'assert.equal(uploadPath("/srv/up", "a%20b.txt"), "/srv/up/a b.txt");',
      "refuses a parent":
        'for (const name of ["../x", "/etc/x", "."]) assert.throws(() => uploadPath("/srv/up", name));',
      "refuses an encoded parent": 'assert.throws(() => uploadPath("/srv/up", "%2e%2e/x"));',
      "refuses a sibling": 'assert.throws(() => uploadPath("/srv/up", "../up-private/x"));',
    },
    defects: [
      [
        "Path traversal by prefix",
        "folder.endsWith(sep) ? folder : folder + sep",
        "folder.split(sep).join(sep)",
        "refuses a sibling",
      ],
      [
        "Checked before it is decoded",
        /decodeURIComponent\(name\)(.*)return path/s,
        "name$1return decodeURIComponent(path)",
        "refuses an encoded parent",
      ],
    ],
  },
  {
    name: "memoize",
    task: "Export `memoize(load)`, which wraps an async function of one key. Calls for one key share one call of `load`, also while that is under way. A failure is not remembered.",
    code: `export function memoize(load) {
  const cache = new Map();
  return async (key) => {
    if (!cache.has(key)) cache.set(key, load(key));
    const result = cache.get(key);
    try {
      return await result;
    } catch (error) {
      if (cache.get(key) === result) cache.delete(key);
      throw error;
    }
  };
}`,
    tests: {
      "remembers each key":
        'let calls = 0;\n  const get = memoize(async () => ++calls);\n  assert.deepEqual([await get("a"), await get("b"), await get("a")], [1, 2, 1]);',
      "shares a call that is under way":
        'let calls = 0;\n  const get = memoize(async () => ++calls);\n  assert.deepEqual(await Promise.all([get("a"), get("a")]), [1, 1]);',
      "forgets a failure":
        'let calls = 0;\n  const get = memoize(async () => (calls++ ? "up" : Promise.reject(new Error("down"))));\n  await assert.rejects(get("a"));\n  assert.equal(await get("a"), "up");',
    },
    defects: [
      ["Race", "set(key, load(key))", "set(key, await load(key))", "shares a call that is under way"],
      ["Missing await", "return await result", "return result", "forgets a failure"],
    ],
  },
  {
    name: "median",
    task: "Export `median(numbers)`, for a list of finite numbers. For an even count it is the mean of the middle two, and for an empty list `undefined`. Leave the list as it is.",
    code: `export function median(numbers) {
  if (numbers.length === 0) return undefined;
  const sorted = [...numbers].sort((a, b) => a - b);
  const middle = Math.floor(sorted.length / 2);
  if (sorted.length % 2 === 1) return sorted[middle];
  return sorted[middle - 1] / 2 + sorted[middle] / 2;
}`,
    tests: {
      "takes the middle": "assert.deepEqual([[3, 1, 2], [4, 1, 2, 3], []].map(median), [2, 2.5, undefined]);",
      "orders by value": "assert.equal(median([10, 9, 100]), 10);",
      "leaves the list alone": "const list = [3, 1, 2];\n  median(list);\n  assert.deepEqual(list, [3, 1, 2]);",
    },
    defects: [
      ["Numbers sorted as text", "sort((a, b) => a - b)", "sort()", "orders by value"],
      ["Changes its argument", "[...numbers]", "numbers", "leaves the list alone"],
    ],
  },
  {
    name: "badge",
    task: 'Export `badge(name, title)`, which returns `<span title="TITLE">NAME</span>`. Both are strings that users typed, and must show as text.',
    code: `const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export function badge(name, title) {
  return \`<span title="\${escapeHtml(title)}">\${escapeHtml(name)}</span>\`;
}

function escapeHtml(text) {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character]);
}`,
    tests: {
      "escapes both": `assert.equal(badge("a<b", "c&d"), '<span title="c&amp;d">a&lt;b</span>');`,
      "escapes a quote": `assert.equal(badge("a", 'x"y'), '<span title="x&quot;y">a</span>');`,
      "escapes every character": `assert.equal(badge("<b>", ""), '<span title="">&lt;b&gt;</span>');`,
    },
    defects: [
      ["Injection into an attribute", '[&<>"]', "[&<>]", "escapes a quote"],
      ["Only the first match", "]/g", "]/", "escapes every character"],
    ],
  },
  {
    name: "withLock",
    task: "Export `withLock(lock, work)`. It awaits `lock.acquire()`, runs the async function `work`, and settles as that does. Once it has the lock it always awaits `lock.release()`; it never releases a lock that it did not get.",
    code: `export async function withLock(lock, work) {
  await lock.acquire();
  try {
    return await work();
  } finally {
    await lock.release();
  }
}`,
    tests: {
      "holds the lock during the work":
        'const log = [];\n  const step = (name) => async () => log.push(await name);\n  assert.equal(await withLock({ acquire: step("in"), release: step("out") }, step("work")), 2);\n  assert.deepEqual(log, ["in", "work", "out"]);',
      "releases after a failure":
        'let released = false;\n  const lock = { acquire() {}, release: () => (released = true) };\n  await assert.rejects(withLock(lock, () => Promise.reject(new Error("failed"))), /failed/);\n  assert.ok(released);',
      "leaves another's lock alone":
        'const lock = { acquire: () => Promise.reject(new Error("busy")), release: () => assert.fail("released") };\n  await assert.rejects(withLock(lock, async () => {}), /busy/);',
    },
    defects: [
      [
        "Leak after a failure",
        /try \{.*\n {2}\}/s,
        "const result = await work();\n  await lock.release();\n  return result;",
        "releases after a failure",
      ],
      [
        "Frees what it does not hold",
        "await lock.acquire();\n  try {",
        "try {\n    await lock.acquire();",
        "leaves another's lock alone",
      ],
    ],
  },
  {
    name: "settingsOf",
    task: 'Export `settingsOf(text)`, which reads `retries` and `host` from a JSON object. Where one is absent or null it defaults to 3 or "localhost". Blank text gives the defaults. Text that is no JSON throws. Do not check the types.',
    code: `export function settingsOf(text) {
  const given = parse(text);
  return {
    retries: given.retries ?? 3,
    host: given.host ?? "localhost",
  };
}

function parse(text) {
  return text.trim() === "" ? {} : JSON.parse(text);
}`,
    tests: {
      "reads both": `assert.deepEqual(settingsOf('{"retries": 5, "host": "db"}'), { retries: 5, host: "db" });`,
      "has defaults": `for (const text of [" ", '{"host": null}']) assert.deepEqual(settingsOf(text), { retries: 3, host: "localhost" });`,
      "keeps a zero": `assert.equal(settingsOf('{"retries": 0}').retries, 0);`,
      "refuses broken text": 'assert.throws(() => settingsOf("{"), SyntaxError);',
    },
    defects: [
      ["Zero taken for absent", "retries ?? 3", "retries || 3", "keeps a zero"],
      [
        "Swallowed error",
        /return text.*/,
        "try {\n    return JSON.parse(text);\n  } catch {\n    return {};\n  }",
        "refuses broken text",
      ],
    ],
  },
];
