// The paths that a plan names: files that its tasks change, and documents that it sends its reader to.
import type { Draft } from "../outline.ts";
import type { PlanTask } from "../plan.ts";
import { codeSpans, type Labelled, valuesOf } from "./labels.ts";

const FILES =
  /^(?:(?:target |affected |new |modified )?files?(?:\(s\))?(?: (?:to (?!read|ref)[\w/ ]+|changed|involved|touched|modified))?|(?:対象|変更)?ファイル|(?:涉及|修改)?文件)$/;
const CHANGES =
  /^(?:create|modify|test|delete|remove|update|edit|rename|move|作成|変更|修正|削除|テスト|创建|新建|修改|删除|测试)$/;
const READS = /^\W{0,4}(?:read|ref(?:erence)?s?|see|no changes?|参照|参考)[^:`]{0,12}:/i;
const BARE_NAMES = /^(?:(?:Make|Docker|Gem|Rake|Just|Proc)file|LICENSE|README|CHANGELOG)$/;
const EXTENSION = new RegExp(
  "\\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kts?|swift|cs|csproj|[ch](?:pp)?|cc|php|exs?|dart|scala|lua|gd|vue|svelte|" +
    "astro|s?css|html|mdx?|txt|jsonc?|ya?ml|toml|xml|ini|lock|mod|sql|prisma|proto|graphql|tf|sh|ps1|csv|svg|png)$|" +
    "(?:^|/)\\.(?:env[\\w.]*|\\w+ignore|\\w+rc)$",
);
/** A sentence names a file to read, not to change. */
const CONSULTED = /\b(?:per|see|from|following|against|like|using|run|mirror\w*|(?:defined|described|specified) in) $/i;

const DOCUMENT = /(?<![\w./~@:-])(@|\]\()?((?:file:\/\/)?[\w.~/-]{1,300}\.(?:md|mdx|txt|rst|adoc|pdf))(?![\w/-])/g;
const CUE =
  /\b(?:see|read|refer\w*|consult|follow\w*|per|spec\w*|design|prd|requirements|source|origin|input|context|based on|described|from)\b|参照|参考|仕様|設計|设计|详见/i;

/** The files that a task claims: those that its fields list, else those that a short task names. */
export function claimedFiles(draft: Draft, labels: Labelled[]): string[] {
  const lists = labels.filter((field) => FILES.test(field.label));
  const changes = labels.filter((field) => CHANGES.test(field.label) && !field.step && !(field.nested && lists.length));
  const listed = new Set(draft.files);
  for (const field of lists.concat(changes)) {
    for (const entry of valuesOf(field)) for (const path of pathsInEntry(entry)) listed.add(path);
  }
  if (listed.size) return [...listed];
  if (draft.form === "item") return [...new Set(draft.prose.flatMap((line) => pathsMentioned(line.text)))];
  // A section may be named for its one file.
  return draft.form === "section" && /^`[^`]+`(?:$|\s[—–(-])/.test(draft.title) ? pathsMentioned(draft.title) : [];
}

/** The paths in a sentence. Without a list to vouch for it, a path needs a known extension or to be a folder. */
export function pathsMentioned(text: string): string[] {
  return [...text.matchAll(/`([^`]+)`|[\w.@~/:][\w.@/*[\]:-]*/g)].flatMap(({ 0: word, 1: code, index }) => {
    const path = cleanPath(code ?? word);
    if (!path || CONSULTED.test(text.slice(Math.max(index - 16, 0), index))) return [];
    const isProduct = /^[A-Z]\w*\.js$|^(?:node|next|vue)\.js$/.test(path);
    const isFolder = path.endsWith("/") || (code && /^(?:src|lib|internal|pkg|cmd|packages|tests?)\//.test(path));
    return (EXTENSION.test(path) && !isProduct) || isFolder || (code && BARE_NAMES.test(path)) ? [path] : [];
  });
}

export function pathsInEntry(entry: string): string[] {
  if (READS.test(entry)) return [];
  const claim = entry
    .replace(/^[^\p{L}`]{0,8}\p{L}[\p{L} /]{0,24}\*{0,2}:(?:\*\*)?(?:\s|(?=`))/u, "")
    .replace(/\[([^[\]]+)\]\([^()]*\)/g, "$1")
    .replace(/(?<=[\s`])\([^()]*\)|(?<=\.\w{1,5})\([^()]*\)|\s(?:[—–#]|--?)\s.*/g, "");
  const spans = codeSpans(claim);
  if (spans.length) return spans.map(cleanPath).filter((path) => path !== undefined);
  const paths = claim.split(/[\s,;、]+/).map((word) => cleanPath(word.replace(/^\*\*(?=\w)|(?<=\w)\*\*$/g, "")));
  return paths.every(Boolean) ? paths.filter((path) => path !== undefined) : pathsMentioned(claim);
}

/** A path in the repository without its line numbers, or undefined for anything else. */
function cleanPath(word: string): string | undefined {
  const path = word
    .replace(/(?::~?L?\d|#L\d|::|(?<=\.\w+):[a-z_]).*|[.,:;]$/i, "")
    .replaceAll("\\", "/")
    .replace(/^\.\//, "");
  const shaped = /^[\p{L}\p{N}_.*[(][\p{L}\p{N}_.@*/[\](){},+$-]*$/u.test(path);
  if (!shaped || /(?:^|\/)\.\.+(?:\/|$)|\(\)|^n\/a$/i.test(path)) return undefined;
  return path.includes("/") || /\.[a-z][\w-]*$/i.test(path) || BARE_NAMES.test(path) ? path : undefined;
}

/** The documents that a plan sends its reader to, as written. Files that its tasks write are not among them. */
export function consultedDocuments(text: string, tasks: PlanTask[]): string[] {
  const found = new Set<string>();
  for (const { 1: link, 2: written = "", index } of text.matchAll(DOCUMENT)) {
    const lead = text.slice(Math.max(index - 80, 0), index);
    if (link || CUE.test(lead.slice(lead.lastIndexOf("\n") + 1))) found.add(written.replace(/^file:\/\//, ""));
  }
  const claimed = new Set(tasks.flatMap((task) => task.files));
  return [...found].filter((path) => !claimed.has(path.replace(/^\.\//, "")));
}
