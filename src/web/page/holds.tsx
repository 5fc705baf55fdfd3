import type { VNode } from "preact";
import type { Hold, Overview } from "../../views/overview.ts";
import { Choices } from "./choices.tsx";
import { usePauseOnChange } from "./live.ts";
import { Status, usePage } from "./parts.tsx";
import { sheet, to, WHOLE } from "./route.ts";
import { t } from "./words.ts";

/** So few that the task list stays in sight. */
const AT_ONCE = 4;

/** What only the person can move on. */
export function Holds({ run }: { run: Overview }): VNode {
  const [holds, pager] = usePage(run.holds, 0, AT_ONCE);
  usePauseOnChange([run.can, holds.map(({ task, questionId, choices }) => [task, questionId, choices])]);
  return (
    <section aria-label={t("Needs you")} aria-live="polite" tabIndex={-1}>
      <div class="holds">
        {holds.map((hold) => (
          <HoldCard key={hold.task} run={run.id} hold={hold} />
        ))}
      </div>
      {pager}
    </section>
  );
}

function HoldCard({ run, hold }: { run: string; hold: Hold }): VNode {
  const { task, questionId, about, tone, title, text, why, findings, choices } = hold;
  return (
    <article class={`hold ${tone}`}>
      <header>
        <Status tone={tone}>
          {t(about === "plan" ? "The plan is unclear" : tone === "stuck" ? "Blocked" : "Waiting for you")}
        </Status>
        <a class="clip muted" href={to(sheet(about === "task" ? task : WHOLE))}>
          {about === "task" ? t("Task {1}: {2}", task, title) : title}
        </a>
      </header>
      <p class="prose">
        {[text, ...findings].join("\n")}
        {why && <span class="muted"> {why}</span>}
      </p>
      <Choices run={run} task={task} questionId={questionId} choices={choices} />
    </article>
  );
}
