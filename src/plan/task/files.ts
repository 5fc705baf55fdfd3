import { codeSpans, type Labelled, valuesOf } from "./labels.ts";

const FILES =
  /^(?:(?:target |affected |key )?files?(?:\(s\))?(?: (?:to \w+(?:\/\w+)?|changed|involved|touched|modified))?|(?:対象|変更)?ファイル|(?:涉及|修改)?文件)$/;
const CHANGES =
  /^(?:create|modify|test|delete|remove|update|edit|rename|move|作成|変更|修正|削除|テスト|创建|新建|修改|删除|测试)$/;
const READS = /^\W*(?:read|ref(?:erence)?s?|see|参照|参考)\W*:/i;
const BARE_NAMES = /^(?:(?:Make|Docker|Gem|Rake|Just|Proc)file|LICENSE|README|CHANGELOG)$/;

/** The files that a task's fields claim. */
export function listedFiles(labels: Labelled[]): string[] {
  const lists = labels.filter((field) => FILES.test(field.label) || (CHANGES.test(field.label) && !field.step));
  return [...new Set(lists.flatMap(valuesOf).flatMap((entry) => (READS.test(entry) ? [] : pathsInEntry(entry))))];
}

function pathsInEntry(entry: string): string[] {
  const claim = entry.replace(/^\W*\p{L}[\p{L} /]*\W{0,2}:\**\s/u, "").replace(/\s(?:\(|[—–-]\s).*?(?:\)|$)/g, "");
  const spans = codeSpans(claim);
  return (spans.length ? spans : claim.split(/[\s,;、]+/)).flatMap((word) => cleanPath(word) ?? []);
}

/** A path in the repository without its line numbers, or undefined for anything else. */
export function cleanPath(word: string): string | undefined {
  const path = word
    .replace(/(?::~?L?\d|#L\d|::).*|[.,:;]$/, "")
    .replaceAll("\\", "/")
    .replace(/^\.\//, "");
  if (!/^[\p{L}\p{N}_.@*[(][\p{L}\p{N}_.@*/[\](){},+$-]*$/u.test(path) || /\.\.(?:\/|$)|\(\)|^n\/a$/i.test(path))
    return undefined;
  return path.includes("/") || /\.[a-z][\w-]*$/i.test(path) || BARE_NAMES.test(path) ? path : undefined;
}
