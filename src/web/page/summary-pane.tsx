import type { VNode } from "preact";
import type { TaskSheet } from "../../views/task-sheet.ts";
import { FindingCard, placeOf } from "./finding-card.tsx";
import { Status } from "./parts.tsx";

export function SummaryPane({ sheet }: { sheet: TaskSheet }): VNode {
  const { verdicts, findings, reports, decisions, result, facts, text } = sheet;
  const gates = Object.entries(verdicts);
  const said = (field: "deviations" | "judgmentCalls" | "openIssues"): string[] =>
    reports.flatMap((each) => each[field]);
  return (
    <>
      {gates.length > 0 && <h3>Gates</h3>}
      <dl class="gates">
        {gates.map(([gate, { passed, problems = [], summary, evidence = [], check }]) => (
          <div key={gate}>
            <dt>
              <Status tone={passed ? "done" : "stuck"}>{gate}</Status>
            </dt>
            <dd class="prose muted">
              {[
                ...problems,
                ...(summary ? [summary] : []),
                ...evidence.map((each) => `${placeOf(each)}  ${each.note}`),
                ...(check?.runs.map((each) => `${each.command}: ${each.passed ? "passed" : "failed"}`) ?? []),
                ...(check?.tested === false ? ["There is no test command."] : []),
              ].join("\n") || (passed ? "passed" : "failed")}
            </dd>
          </div>
        ))}
      </dl>
      {findings.length > 0 && <h3>Findings</h3>}
      {findings.map((finding) => (
        <FindingCard key={finding.id} finding={finding} linked />
      ))}
      <Passages title="Result" texts={result ? [result] : reports.map((report) => report.summary)} />
      <Passages title="Deviations" texts={said("deviations")} />
      <Passages title="Judgment calls" texts={said("judgmentCalls")} />
      <Passages title="Open issues" texts={said("openIssues")} />
      <Passages title="Told to reviewers" texts={facts} />
      <Passages
        title="Decisions"
        texts={decisions.map(({ question, answer, by }) =>
          [question, `${by === "person" ? "You" : "The coordinator"}: ${answer}`].filter(Boolean).join("\n"),
        )}
      />
      {text && <h3>Brief</h3>}
      {text && <pre>{text.trim()}</pre>}
    </>
  );
}

function Passages({ title, texts }: { title: string; texts: string[] }): VNode {
  return (
    <>
      {texts.length > 0 && <h3>{title}</h3>}
      {[...new Set(texts)].map((text) => (
        <p key={text} class="prose">
          {text}
        </p>
      ))}
    </>
  );
}
