import { narrow } from "../markdown/lines.ts";
import { stateOf } from "../markdown/status.ts";
import type { Draft, Parent } from "../outline.ts";
import type { PlanTask } from "../plan.ts";
import type { Labelled } from "./labels.ts";

const OPTIONAL =
  /[[(](?:optional|deferred|stretch|任意|オプション|可选)(?:[\])]|\s?[/,:—-])|^(?:optional|任意|可选)\s?:/i;

const MARKED_MANUAL =
  /[[(](?:manual|human)(?: (?:step|task|only|action))?[\])]|^(?:manual|human)(?: \w+)?:|[[(【](?:手動|手动|人工)[\])】]/i;
const SAYS_MANUAL =
  /\bthis (?:step|task) (?:is manual|(?:is for|requires|needs|must be done by) an? (?:person|human))\b|\((?:for|requires|needs) an? (?:person|human)\)/i;
const MANUAL_CHECK =
  /^(?:(?:final|perform|run|do|(?:conductor - )?user) )?manual(?:ly)? (?:[\w-]+ )?(?:verif\w+|test(?:s|ing)?|qa|check|validat\w+|steps?)\b|^(?:手動|手动|人工)で?の?(?:動作)?(?:確認|検証|テスト|验证|测试)/i;
const ABOUT_MANUAL_WORK =
  /\b(?:doc\w*|guide|scripts?|checklist|plan|page|button|endpoint|harness|mode|and|automat\w+)\b|&/i;
/** An agent has no remote and no credentials. */
const BEYOND_AGENTS =
  /^(?:merge (?:\S+ ){1,3}(?:in)?to (?:main|master)|(?:open|create|submit) (?:a |the )?(?:pr|pull request)|deploy to production)\.?$/i;

const VERIFIES =
  /^(?:(?:final|full|end-to-end|e2e) )?(?:(?:verification|validation|verify)(?:$|\s?[(:—-])|checkpoint\b|run (?:\S+ ){0,4}(?:tests?|suite|lint\w*|checks?|validation)\b|commit (?:all |the )?changes)|^(?:最終|最终|動作)(?:確認|検証|验证)|^(?:最終|最终)?(?:チェックポイント|检查点)(?:$|\s?[(:—-])/i;
/** "Verify the token's signature" is a feature; "Verify that the build passes" is not. */
const VERIFIES_OUTCOME =
  /^(?:verify|confirm|ensure(?= all tests))\b.*\b(?:acceptance|that|is|are|pass(?:es)?|works?|runs|compiles|builds?|succeeds|contains|matches|everything|end.to.end)\b/i;
const ALSO_CHANGES =
  /\b(?:fix|update|record|add|write|create|implement|document\w*|docs|clean ?up|remove|bump|endpoint|emails?|dialog)\b|実装(?:する)?$|追加|修正|实现|添加|修复/i;

const TESTS = /\b(?:tests?|specs?|suite)\b|テスト|测试/i;
const FAILS =
  /\bfailing (?:[\w-]+ ){0,3}(?:tests?|specs?|suite)|\b(?:must|should|expected to|ensure they|they|will) fail(?: (?:before|first|initially|until|at first|for now|on unfixed)|\W{0,3}$|\)|\.)|\(red\b|\[red\]|^red\b|\bred phase|\btests? first\b|\bexpected(?: outcome)?\**:\W{0,4}(?:tests? )?fail|失敗するテスト|テスト失敗|失败的测试|测试先行/im;
const GOES_GREEN =
  /\bexpected:\W{0,4}(?:all (?:\S+ ){0,2})?pass|\bgreen\b|\b(?:make|until|verify|confirm) (?:\S+ ){1,3}pass|(?:^|step \d+\W{1,4}|\] |[-.] |and |then )(?:implement|write (?:the )?(?:minimal )?(?:implementation|code))|を実装|让测试通过/im;
const REPAIRS = /^\W*(?:fix|repair|make|implement|remove|delete|skip|report|show|handle|rerun|retry)\b|修正|修复/i;
const TESTS_AHEAD = /^\W*tests? for (?:user story|us)\s?\d/i;

export function isOptional({ title, parents, optional }: Draft): boolean {
  return Boolean(optional) || OPTIONAL.test(narrow(title)) || parents.some(isOptionalPhase);
}

/** spec-kit's template calls its test sections optional, but once they are generated they are wanted. */
function isOptionalPhase({ title }: Parent): boolean {
  return (
    (!title.includes(" ") && stateOf(title) === "dropped") || (OPTIONAL.test(narrow(title)) && !TESTS_AHEAD.test(title))
  );
}

/** `failing-tests` here is a candidate: it stands only if later tasks can make the tests pass. */
export function kindOf(draft: Draft, labels: Labelled[], files: string[]): PlanTask["kind"] {
  const title = narrow(draft.title);
  const phase = draft.parents.at(-1);
  const owner = labels.find(({ label }) => /^(?:owner|assignee|performed by|agent|担当)$/.test(label));
  if (draft.manual || isManual(title)) return "manual";
  if (phase && isManual(narrow(phase.title).replace(/^phase \S+ /i, ""))) return "manual";
  if (owner && /^(?:human|a person|人間)$/i.test(owner.value)) return "manual";
  if (draft.form !== "record" && draft.prose.some((line) => SAYS_MANUAL.test(line.text))) return "manual";
  const checks = (VERIFIES.test(title) || VERIFIES_OUTCOME.test(title)) && !ALSO_CHANGES.test(title);
  if (checks && (draft.form === "item" || !files.length)) return "verify";
  return writesFailingTests(draft, title, files) ? "failing-tests" : "build";
}

export function writesTests({ title, files }: PlanTask): boolean {
  return areTests(files) || (/^\W*(?:write|add)\b/i.test(title) && TESTS.test(title) && !files.length);
}

function areTests(files: string[]): boolean {
  return (
    files.length > 0 &&
    files.every((file) => /(?<![a-z])(?:test|spec)s?(?![a-z])|Tests?\b/.test(file) && !file.endsWith(".md"))
  );
}

function isManual(title: string): boolean {
  return (
    MARKED_MANUAL.test(title) ||
    (MANUAL_CHECK.test(title) && !ABOUT_MANUAL_WORK.test(title.replace(/ ['"].*/, ""))) ||
    BEYOND_AGENTS.test(title)
  );
}

function writesFailingTests(draft: Draft, title: string, files: string[]): boolean {
  const onlyTests = areTests(files);
  if (!(onlyTests || TESTS.test(title)) || REPAIRS.test(title)) return false;
  const text = draft.prose.map((line) => line.text).join("\n");
  if (!onlyTests && draft.form !== "item" && files.length) return false;
  if (!onlyTests && GOES_GREEN.test(text)) return false;
  if (FAILS.test(title)) return true;
  if (FAILS.test(text)) return !GOES_GREEN.test(text);
  return draft.parents.some(
    (parent) => TESTS_AHEAD.test(parent.title) || FAILS.test(narrow(parent.text.slice(0, 400))),
  );
}
