// The page's own wording. It speaks the language of the run on show.
import { WORDS, type Words } from "../../views/words.ts";

export type Phrase = keyof typeof JAPANESE;

/** The wording that the page shares with the reports. */
export function words(): Words {
  return document.documentElement.lang === "ja" ? WORDS.ja : WORDS.en;
}

/** The phrase in the page's language, with the values in place of `{1}`, `{2}` and so on. */
export function t(phrase: Phrase, ...values: (string | number)[]): string {
  const template = words().lang === "ja" ? JAPANESE[phrase] : phrase;
  return template.replace(/\{(\d)\}/g, (_, number) => String(values[number - 1]));
}

const JAPANESE = {
  // The frame.
  Runs: "実行一覧",
  "This project": "このプロジェクト",
  "All projects": "すべて",
  "No runs here.": "実行はありません。",
  "{1} older: deputant list": "ほかに古い実行が {1} 件: deputant list",
  "No runs yet": "まだ実行がありません",
  "Start one with `deputant run PLAN`, or try `deputant demo --wait`. It will appear here.":
    "`deputant run PLAN` で開始するか、`deputant demo --wait` を試してください。ここに表示されます。",
  "The dashboard has stopped, so this may be out of date. Start it again with: deputant ui":
    "ダッシュボードが停止したため、表示が古い可能性があります。起動するには: deputant ui",
  "The dashboard was started again, and this page no longer follows it. Open the new address that it printed.":
    "ダッシュボードが再起動されたため、このページは更新されません。表示された新しいアドレスを開いてください。",
  Close: "閉じる",
  Dismiss: "閉じる",
  Previous: "前へ",
  Next: "次へ",
  "{1}–{2} of {3}": "{3} 件中 {1}–{2}",

  // A run.
  "Whole run": "実行全体",
  Resume: "再開",
  "Cancel run": "実行を中断",
  "Work is kept": "作業内容は残ります",
  "cost {1}": "費用 {1}",
  "delegated by {1}": "{1} からの委譲",
  "final gates running": "最終ゲート実行中",
  "final gates passed": "最終ゲート合格",
  "final gates failed": "最終ゲート不合格",
  "Earlier notices": "以前のお知らせ",
  "Views of the run": "実行の表示",
  Outcome: "結果",
  Tasks: "タスク",
  Graph: "グラフ",
  Timeline: "タイムライン",
  Cost: "費用",
  "Nothing was rejected, and nothing was decided without you.": "差し戻しも、利用者以外による決定もありません。",
  Details: "詳細",
  "Filter tasks": "タスクの絞り込み",
  "Filter by id, title or stage": "ID・件名・状態で絞り込む",
  Now: "作業中",
  "All tasks": "すべてのタスク",
  "{1} found": "{1} 件",
  "quiet for {1}": "{1} 動きなし",
  Titles: "件名",
  "after {1}": "{1} の後",
  build: "実装",
  tests: "テスト",
  review: "レビュー",
  land: "反映",
  wait: "待機",
  failed: "失敗",
  "Tall bars are the critical path.": "太いバーはクリティカルパスです。",
  "on the critical path": "クリティカルパス上",
  "Cost by role": "役割ごとの費用",
  Role: "役割",
  "Share of cost": "費用の割合",
  "Share of time": "時間の割合",
  Calls: "呼び出し回数",
  "Agent time": "エージェントの時間",
  Tokens: "トークン",
  Total: "合計",

  // Decisions.
  "Needs you": "対応が必要",
  "The plan is unclear": "計画に不明な点があります",
  Blocked: "続行不可",
  "Waiting for you": "対応待ち",
  "Task {1}: {2}": "タスク {1}: {2}",
  Answer: "回答",
  Tell: "指示",
  Approve: "承認",
  Retry: "再試行",
  Skip: "スキップ",
  "Answer task {1}": "タスク {1} への回答",
  "Tell task {1}": "タスク {1} への指示",
  "Your answer": "回答を入力",
  "Tell its agent something": "エージェントへの指示を入力",
  "Ctrl+Enter sends it": "Ctrl+Enter で送信",

  // Finishing.
  "Finish…": "終了…",
  "Finish the run": "実行を終了する",
  Merge: "マージ",
  "Merge into {1}": "{1} にマージ",
  "Test the merged result, then move that branch.": "マージ結果をテストしてから、ブランチを進めます。",
  "Merging, and testing the result…": "マージして結果をテストしています…",
  "Merged into {1}": "{1} にマージしました",
  "Open a pull request": "プルリクエストを作成",
  "Open a pull request into {1}": "{1} へのプルリクエストを作成",
  "Push the branch, with a description of the run.": "ブランチをプッシュし、実行の説明を付けます。",
  "Pushing…": "プッシュしています…",
  "Pull request:": "プルリクエスト:",
  Keep: "保持",
  "Leave the work as it is, and end the run.": "作業内容をそのまま残して、実行を終了します。",
  "Ending the run…": "終了しています…",
  "Kept as it is.": "そのまま保持しました。",
  Discard: "破棄",
  "Delete the branch and all the run's work, for good.": "ブランチとすべての作業内容を完全に削除します。",
  "Deleting…": "削除しています…",
  "Discarded.": "破棄しました。",
  "Type “discard” to go ahead": "続けるには「discard」と入力",
  "The run started on no branch. To merge it: deputant finish merge --into BRANCH":
    "この実行はブランチ上で開始されていません。マージするには: deputant finish merge --into BRANCH",
  "The run has not passed all its gates. Take what has landed all the same.":
    "すべてのゲートは通過していませんが、反映済みの内容を取り込みます。",

  // A task.
  "Views of the task": "タスクの表示",
  Summary: "概要",
  Diff: "差分",
  "Turns and tests": "ターンとテスト",
  Gates: "ゲート",
  Result: "結果",
  Brief: "依頼内容",
  "Finding {1}": "指摘 {1}",
  "Nothing has run yet.": "まだ何も実行されていません。",
  "Running.": "実行中です。",
  "No command was run.": "コマンドは実行していません。",
  "No output.": "出力はありません。",
  Prompt: "プロンプト",
  "The agent has said nothing yet.": "エージェントの出力はまだありません。",
  "The agent said nothing.": "エージェントの出力はありません。",
  "There is no change to show.": "表示する変更はありません。",
  "Too large to show here: {1}. To see it all: deputant diff":
    "大きすぎて表示できません: {1}。すべて見るには: deputant diff",
  new: "新規",
  deleted: "削除",
  binary: "バイナリ",
  "was {1}": "元の名前: {1}",
  "mode {1}": "モード {1}",
  "Comment on line {1}": "{1} 行目にコメント",
  "Comment on {1}": "{1} へのコメント",
  "What should change here?": "どう変更しますか",
  Remove: "削除",
  "Send {1} comment as an amendment": "コメント {1} 件を修正依頼として送信",
  "Send {1} comments as one amendment": "コメント {1} 件をまとめて修正依頼として送信",
  "Address the comments on {1}": "{1} へのコメントに対応する",
  "Surviving mutant": "生き残ったミュータント",
  "The tests still pass with: {1}": "次の変更を加えてもテストが通ります: {1}",
};
