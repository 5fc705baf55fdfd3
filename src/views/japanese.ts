// The engine stores its sentences in English, and they are translated as they are shown, so that any run can be read
// in either language. A test holds each template here to the source.

/** `{1}`, `{2}` and `{3}` stand for what varies. */
export const TRANSLATIONS: Record<string, string> = {
  // Why a task waits.
  "This task is for a person. Approve it once it is done.":
    "このタスクは人が行うものです。終わったら承認してください。",
  "This task needs approval before it starts.{1}": "このタスクの開始には承認が必要です。{1}",
  "Checkpoint: look at the branch, then approve this task to go on.":
    "チェックポイントです。ブランチを確認し、続けるにはこのタスクを承認してください。",
  "Paused until {1}Z: {2}": "{1}Z まで一時停止: {2}",
  "Its provider is paused: {1}": "プロバイダーが一時停止中です: {1}",
  "already ticked": "チェック済み",
  optional: "任意",
  "not selected": "対象外",
  "skipped by you": "利用者がスキップ",
  "after {1}": "{1} の後",

  // Why it is blocked.
  "Its agent cannot go on: {1}": "エージェントは続行できません: {1}",
  "It did not pass its gates in {1} fix round{2}. Resume with a higher --max-rounds, or retry it.":
    "{1} 回の修正でゲートを通過できませんでした。--max-rounds を増やして再開するか、再試行してください。",
  "No progress: a fix round changed nothing.": "進展がありません。修正で何も変わりませんでした。",
  "{1} turns gave no result. The last: {2}": "{1} 回のターンで結果が得られませんでした。最後の理由: {2}",
  "The {1} review gave no usable verdict in {2} tries. The last: {3}":
    "{1} レビューは {2} 回試しても判定を出せませんでした。最後の理由: {3}",
  "The whole did not pass its final {1}.": "変更全体が最終ゲート ({1}) を通過しませんでした。",
  "The run reached its time limit. Retry, or resume with a higher --max-time.":
    "時間の上限に達しました。再試行するか、--max-time を増やして再開してください。",
  "The run reached its cost limit. Resume with a higher --max-cost.":
    "費用の上限に達しました。--max-cost を増やして再開してください。",
  "It reached its token limit. Resume with a higher --max-tokens or Budget.":
    "トークンの上限に達しました。--max-tokens か Budget を増やして再開してください。",
  "It reached the cost in its Budget. Raise that in the plan, or retry it.":
    "Budget の費用に達しました。計画で引き上げるか、再試行してください。",

  // Why its work was sent back.
  "{1} is outside the allowed paths. Undo that change.": "{1} は許可されたパスの外にあります。",
  'The report says "done", but nothing changed. {1}': "報告は「完了」ですが、何も変更されていません。",
  "The report lists {1} as changed, but it is not.": "報告では {1} を変更したとありますが、変更されていません。",
  "The change conflicts with tasks that landed meanwhile, in: {1}.": "先に反映されたタスクと競合しています: {1}",

  // Notices.
  "Set-up: {1}": "セットアップ: {1}",
  "Tests: {1}": "テスト: {1}",
  "Left out: {1}. --test names other commands.": "対象外: {1}。別のコマンドは --test で指定できます。",
  "No agent is set, so this run uses {1}, the first that is installed.":
    "エージェントが未設定のため、最初に見つかった {1} を使います。",
  "Your uncommitted work ({1}) is untouched, and this run does not include it. To include it, use --include-dirty.":
    "未コミットの変更 ({1}) はそのまま残し、この実行には含めません。含めるには --include-dirty を指定してください。",
  "Your uncommitted work ({1}) is untouched, and this run does not include it. It lies in a repository of its own{2}":
    "未コミットの変更 ({1}) は別のリポジトリ内にあるため、この実行には含めません。そこでコミットし、サブモジュールにしてください。",
  "{1} is a repository of its own, so its uncommitted work is not reviewed. Run the review there.":
    "{1} は別のリポジトリのため、未コミットの変更はレビューしません。その中でレビューを実行してください。",
  "Not taken as tasks, so no agent is asked to do them:{1}":
    "次の行はタスクとして扱わず、エージェントにも依頼しません:{1}",
  "No task is left to run: each is ticked, optional or not selected.":
    "実行するタスクがありません。すべてチェック済み、任意、または対象外です。",
  "The chosen tasks depend on {1}, which this run does not build.":
    "選択したタスクは {1} に依存していますが、この実行では実装しません。",
  "Agents are not given {1}, which the plan names but the repository does not hold. To allow it, use --allow-outside.":
    "計画にある {1} はリポジトリの外にあるため、エージェントには渡しません。許可するには --allow-outside を指定してください。",
  'The plan is unclear. {1} To settle it: deputant answer {2} "…"':
    '計画に不明な点があります。{1} 決めるには: deputant answer {2} "…"',
  "The plan was edited. {1}": "計画が編集されました。{1}",
  "This goes on with the run {1}, which does not have your commits since it started; {2}":
    "実行 {1} を続けます。開始後のコミットは含まれず、finish merge で合わせてテストします。やり直すには、先に deputant finish keep で終了してください。",
  "This is a new run, although the run {1} of this plan is {2} landed. To use that one instead, cancel this one, then: {3}":
    "この計画には実行 {1} がありますが、新しく開始します。そちらを使うには、この実行を中断してから: {3}",
  "deputant.json now differs from the settings that the run started with ({1}). The run keeps its own. {2}":
    "deputant.json が開始時の設定と異なります ({1})。この実行は元の設定を使います。変更するには、フラグか --reload-settings を付けて再開してください。",
  'deputant.json may lower a limit but not raise it, so its "{1}" is not used. Raise it with a flag or in {2}.':
    'deputant.json では上限を引き上げられないため、"{1}" は使いません。フラグか {2} で指定してください。',
  "The agent of task {1} cannot be held to its Allowed tools. {2}":
    "タスク {1} のエージェントには Allowed tools を強制できません。内容は伝え、書き込むツールがなければ読み取り専用で実行します。",
  "An agent of this run does not report what it uses, so --max-cost cannot count its turns.":
    "使用量を報告しないエージェントがあるため、そのターンは --max-cost に数えられません。",
  "{1} reports tokens but no cost, so --max-cost cannot count its turns. --max-tokens does.":
    "{1} は費用を報告しないため、--max-cost には数えられません。--max-tokens には数えられます。",
  "{1} is checked out, so it was left alone. The run goes on in {2}.":
    "{1} はチェックアウト中のため変更せず、{2} で続けます。",
  "{1} has edits that this run does not take, so it was left alone. The run goes on in {2}.":
    "{1} にはこの実行が取り込まない編集があるため変更せず、{2} で続けます。",
  "{1} passed when its task landed, and fails on the branch at {2}.":
    "{1} はタスクの反映時には成功しましたが、ブランチの {2} では失敗します。",
  "This test is flaky. It failed, and passed when run again: {1}":
    "不安定なテストです。一度失敗し、再実行で成功しました: {1}",
  "{1} in your checkout changed while an agent ran without the sandbox. If that was not you, it was an agent.":
    "サンドボックスなしでエージェントが動いている間に、チェックアウト内の {1} が変更されました。心当たりがなければエージェントによる変更です。",
  "Settings that your tools would run unasked appeared during an agent's turn. Read {1}, and rename it to use it.":
    "ツールが自動で実行する設定が、エージェントのターン中に作られました。{1} を確認し、使う場合は名前を戻してください。",
  "Too much to copy, or unreadable, so undo cannot bring back: {1}.":
    "大きすぎるか読み取れないため、undo では元に戻せません: {1}",
  "{1} To take that back: deputant undo --run {2}": "{1} 元に戻すには: deputant undo --run {2}",
  "Waiting for another delegate that is at work in this project. To see it: deputant list":
    "このプロジェクトで作業中の別の委譲を待っています。確認するには: deputant list",
  "Waiting for agents of other calls to finish: at most {1} may work at once.":
    "他の呼び出しのエージェントの終了を待っています。同時に動けるのは {1} 件までです。",
  "The merged tasks could not be ticked in {1}: {2}": "マージしたタスクに {1} でチェックを付けられませんでした: {2}",
  "The notify command failed: {1}": "通知コマンドが失敗しました: {1}",
};

export const VARIES = /\{\d\}/;

/** A sentence that has no translation stays as it is. */
export function toJapanese(text: string): string {
  for (const [english, japanese] of Object.entries(TRANSLATIONS)) {
    const values = valuesIn(text, english.split(VARIES));
    if (values) return japanese.replace(/\{(\d)\}/g, (_, number) => values[number - 1] ?? "");
  }
  return text;
}

/** What stands between the fixed pieces, where the text is made of them. */
function valuesIn(text: string, [first = "", ...pieces]: string[]): string[] | undefined {
  if (!text.startsWith(first)) return undefined;
  const values: string[] = [];
  let rest = text.slice(first.length);
  for (const [index, piece] of pieces.entries()) {
    const at = index === pieces.length - 1 ? rest.lastIndexOf(piece) : rest.indexOf(piece);
    if (at < 0) return undefined;
    values.push(rest.slice(0, at));
    rest = rest.slice(at + piece.length);
  }
  return rest === "" ? values : undefined;
}
