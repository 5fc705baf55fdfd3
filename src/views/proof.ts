// A proof in plain words, for every interface.
import { type Doubt, hadNothingToProve, type Proof } from "../vocabulary.ts";
import { counted } from "./format.ts";
import type { RunView } from "./view.ts";

type Lang = keyof typeof WORDS;

/** Each task's proof, then that of the whole. One with nothing to prove is left out, unless its author gave a reason. */
export function proofsOf({ tasks, proof: whole }: Pick<RunView, "tasks" | "proof">): { task?: string; proof: Proof }[] {
  return [
    ...tasks.flatMap(({ id, proof, with: leader }) => (proof && !leader ? { task: id, proof } : [])),
    ...(whole ? [{ proof: whole }] : []),
  ].filter(({ proof }) => !hadNothingToProve(proof) || describeAnswers(proof).length > 0);
}

/** Such as "Proven: 3 new tests fail without it; 84 old tests kept; 7 of 8 mutants caught". */
export function describeProof(proof: Proof, lang: Lang = "en"): string {
  const { reason, detail, doubts, failsWithout, failingTests, oldTests, mutants } = proof;
  const words = WORDS[lang];
  const tried = mutants.caught + mutants.survived.length;
  const parts = [
    reason && `${words.reason[reason]}${detail ? ` (${detail})` : ""}`,
    ...doubts.filter(({ answered }) => !answered).map(({ kind }) => words.doubt[kind]),
    failsWithout && reason !== "only-loads" && words.failsWithout(failingTests),
    oldTests.kept && words.kept(oldTests.kept),
    tried && words.caught(mutants.caught, tried),
  ];
  return `${describeVerdict(proof, lang)}: ${[...new Set(parts.filter(Boolean))].join(words.separator)}`;
}

export function describeVerdict({ verdict, reason }: Proof, lang: Lang): string {
  return reason === "no-code" ? WORDS[lang].nothingToProve : WORDS[lang].verdict[verdict];
}

/** The first paragraph of each doubt that the author has not answered. The rest is the tests' output. */
export function describeOpenDoubts({ doubts }: Proof): string[] {
  return doubts.flatMap(({ text, answered }) => (answered ? [] : text.split("\n\n", 1)));
}

/** One line for each reason that the author gave for a changed test or a missing proof. No view may leave these out. */
export function describeAnswers({ answers }: Proof, lang: Lang = "en"): string[] {
  const words = WORDS[lang];
  return [
    ...answers.changedTests.map(({ file, why }) => words.changed(file, why)),
    ...(answers.whyUnproven ? [words.whyUnproven(answers.whyUnproven)] : []),
  ];
}

const en = {
  verdict: { proven: "Proven", unproven: "Unproven", doubtful: "Doubtful" },
  nothingToProve: "Nothing to prove",
  reason: {
    "no-code": "no code changed",
    "no-tests": "the project has no test command",
    "no-test-changed": "no test was added or changed",
    "only-tests": "only tests changed",
    "no-source": "no source code changed, and its tests pass without it",
    answered: "its author says that no test can show it",
    "only-loads": "its tests only fail to load without it",
    "could-not-run": "an experiment could not run",
  } satisfies Record<NonNullable<Proof["reason"]>, string>,
  doubt: {
    broken: "old tests fail on the new code",
    gone: "old tests no longer run",
    "never-run": "a new test file is never run",
    settings: "the way that the tests run has changed",
    skipped: "its tests are skipped",
    "passes-without": "its tests pass without it",
    "mutants-survive": "its tests pass on wrong code",
  } satisfies Record<Doubt["kind"], string>,
  separator: "; ",
  failsWithout: (count?: number): string =>
    count ? `${counted(count, "new test")} ${count === 1 ? "fails" : "fail"} without it` : "its tests fail without it",
  kept: (count: number) => `${counted(count, "old test")} kept`,
  caught: (caught: number, tried: number) => `${caught} of ${counted(tried, "mutant")} caught`,
  changed: (file: string, why: string) => `Old tests changed on purpose, in ${file}: ${why}`,
  whyUnproven: (why: string) => `No test can show the change: ${why}`,
};

const ja: typeof en = {
  verdict: { proven: "実証済み", unproven: "未実証", doubtful: "疑義あり" },
  nothingToProve: "実証は不要",
  reason: {
    "no-code": "コードの変更がありません",
    "no-tests": "テストコマンドがありません",
    "no-test-changed": "テストの追加・変更がありません",
    "only-tests": "変更はテストのみです",
    "no-source": "ソースコードの変更がなく、変更なしでもテストが通ります",
    answered: "作成者によればテストでは示せません",
    "only-loads": "変更がないとテストを読み込めないだけです",
    "could-not-run": "実験を実行できませんでした",
  },
  doubt: {
    broken: "既存のテストが新しいコードで失敗します",
    gone: "実行されなくなった既存のテストがあります",
    "never-run": "実行されない新しいテストファイルがあります",
    settings: "テストの実行方法が変わっています",
    skipped: "テストがスキップされています",
    "passes-without": "変更がなくてもテストが通ります",
    "mutants-survive": "誤ったコードでもテストが通ります",
  },
  separator: "、",
  failsWithout: (count) => (count ? `変更がないと新しいテスト ${count} 件が失敗` : "変更がないとテストが失敗"),
  kept: (count) => `既存のテスト ${count} 件を維持`,
  caught: (caught, tried) => `ミュータント ${tried} 件中 ${caught} 件を検出`,
  changed: (file, why) => `既存のテストを意図的に変更 (${file}): ${why}`,
  whyUnproven: (why) => `テストでは示せない理由: ${why}`,
};

const WORDS = { en, ja };
