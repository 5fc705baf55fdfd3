// What a heading says that its section holds. A heading that is not known here vouches for nothing, and hides nothing.
const CRITERIA =
  "criteria|definition of done|done when|^(?:\\w+ )?(?:verification|validation|checks|gates?|acceptance)(?: \\w+)?$|" +
  "(?:completion|review|quality|readiness|test(?:ing)?|pre-\\w+) checklist|^test plan|^success|" +
  "完了条件|完了基準|成功基準|受け?入れ?(?:条件|基準)|验收|完成标准|成功标准";

const WORDS = {
  tasks:
    "^(?:(?:implementation|execution|development|detailed|proposed|remaining|open|current|active|pending) )?" +
    "(?:steps|tasks(?: +subtasks)?|to[ -]?dos?(?: list)?|task (?:list|breakdown)|work(?: items| breakdown)?|action items|backlog)$|" +
    "^implementation (?:checklist|units)$|^(?:実装|作業|实施|实现|开发)?(?:手順|ステップ|タスク(?:一覧|リスト)?|步骤|任务(?:列表|清单)?)$",
  // These also head descriptions, so their entries need numbers.
  changes:
    "^(?:(?:proposed|required|planned|detailed|code|file) )?changes(?: required| needed)?$|^(?:the )?(?:plan|fix(?:es)?)$|" +
    "^implementation(?: plan| order)?$|^migration steps$|^files to (?:create|modify|change)|" +
    "^(?:実装|変更)(?:内容|計画)$|^(?:实施|实现|修改)(?:计划|方案|内容)$",
  // Steps and phases there are of the work, and not of how a program works.
  series:
    "task|step|phase|stage|milestone|plan|roadmap|implement|changes|タスク|ステップ|フェーズ|手順|実装|計画|任务|步|阶段|实[施现]|计划",
  // Work, though perhaps not this plan's.
  later: "\\b(?:backlog|tasks|to-?dos?|next steps|remaining work)$",
  // What must hold at the end, where a tick is often decoration.
  criteria: `${CRITERIA}|benefits|expected`,
  // Boxes there are not work to hand out: they are criteria, records, or things for later.
  background:
    `${CRITERIA}|post-completion|after complet|^prerequisites$|out of scope|non-goals|questions|^risks|^notes$|` +
    "\\b(?:execution|progress|work|change) ?log$|^progress|parallel (?:execution )?example|実行ログ|作業ログ|対象外|执行日志",
  // Lists there only explain the work.
  description:
    "\\b(?:references?|resources|links|appendix|notes?|summary|overview|context|background|conclusion|goals?|purpose|" +
    "objectives?|problem|scope|current state|analysis|considerations|decisions|log|rules|guidelines|principles|constraints|" +
    "assumptions|dependencies|strategy|timeline|effort|estimates?|metrics|benefits|risks?|rollback|edge cases|limitations|" +
    "architecture|structure|stack|related|legend|commands|variables)\\b|参考|注意|リスク|风险|背景|概[要述]|目[的标]",
};

/** A title such as "Phase 2" names the whole plan, so only a lower heading has the role `phase`. */
export type Role = keyof typeof WORDS | "phase";

const PATTERNS = Object.entries(WORDS).map(([role, words]) => [role as Role, new RegExp(words, "i")] as const);

export function rolesOf(words: string): Role[] {
  return PATTERNS.filter(([, pattern]) => pattern.test(words)).map(([role]) => role);
}
