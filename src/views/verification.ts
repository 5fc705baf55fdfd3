// What `verify` found, for a person or an agent to read.
import { describeDoubts } from "../core/answers.ts";
import type { CheckResult, CommandRun, Proof } from "../vocabulary.ts";
import { describeAnswers, describeProof } from "./proof.ts";

export interface Verification {
  /** The tests pass, and the proof has no open doubt. */
  passed: boolean;
  /** The commit that the change starts from. */
  base: string;
  lang: "en" | "ja";
  check: Omit<CheckResult, "runs"> & { runs: Omit<CommandRun, "log">[] };
  proof: Proof;
}

export function describeVerification({ check, proof, lang }: Verification): string {
  const last = check.runs.at(-1);
  if (!check.passed && last) {
    const failed = check.failed?.map((name) => `- ${name}`).join("\n");
    const heading = `${last.kind === "setup" ? "Set-up fails" : "The tests fail"}: ${last.command}`;
    return [last.output, heading, failed].filter(Boolean).join("\n\n");
  }
  const survivors = proof.mutants.survived.map(({ file, line, change }) => `- ${file}:${line}: changing ${change}`);
  const isShown =
    survivors.length === 0 || proof.doubts.some(({ answered, kind }) => kind === "mutants-survive" && !answered);
  return [
    describeDoubts(proof, "commit"),
    isShown ? "" : `The tests still pass after these deliberate mistakes:\n${survivors.join("\n")}`,
    describeAnswers(proof, lang).join("\n"),
    `${describeProof(proof, lang)}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
