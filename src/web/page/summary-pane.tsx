import type { VNode } from "preact";
import type { TaskSheet } from "../../views/task-sheet.ts";
import { FindingCard } from "./finding-card.tsx";
import { Notes } from "./outcome.tsx";
import { Lines, Status } from "./parts.tsx";
import { t, words } from "./words.ts";

export function SummaryPane({ sheet: { gates, findings, results, notes, text } }: { sheet: TaskSheet }): VNode {
  return (
    <>
      {gates.length > 0 && <h3>{t("Gates")}</h3>}
      <dl class="gates">
        {gates.map(({ name, passed, lines }) => (
          <div key={name}>
            <dt>
              <Status tone={passed ? "done" : "stuck"}>{name}</Status>
            </dt>
            <dd class="prose muted">
              <Lines lines={lines} />
            </dd>
          </div>
        ))}
      </dl>
      {findings.length > 0 && <h3>{words().findings}</h3>}
      {findings.map((finding) => (
        <FindingCard key={finding.id} finding={finding} linked />
      ))}
      {results.length > 0 && <h3>{t("Result")}</h3>}
      {results.map((result) => (
        <p key={result} class="prose">
          {result}
        </p>
      ))}
      <Notes notes={notes} />
      {text && <h3>{t("Brief")}</h3>}
      {text && <pre>{text.trim()}</pre>}
    </>
  );
}
