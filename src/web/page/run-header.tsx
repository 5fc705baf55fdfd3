import type { VNode } from "preact";
import { formatTime } from "../../views/format.ts";
import type { Overview } from "../../views/overview.ts";
import { costOf } from "../../views/words.ts";
import { useDecision } from "./live.ts";
import { Status } from "./parts.tsx";
import { otherRun, sheet, to, WHOLE } from "./route.ts";
import { t, words } from "./words.ts";

export function RunHeader({ run, onFinish }: { run: Overview; onFinish(): void }): VNode {
  const { send, paused } = useDecision(run.id);
  const { branch, standing, tone, tallies, usage, final, finished, can } = run;

  return (
    <header class="run">
      <div class="heading">
        <h1>{run.title}</h1>
        <span class="pill" role="status">
          <Status tone={tone}>{words().status[standing]}</Status>
        </span>
        <div class="controls">
          <a class="button" href={to(sheet(WHOLE))}>
            {t("Whole run")}
          </a>
          {can.resume && (
            <button type="button" aria-disabled={paused} onClick={() => send({ type: "resume" })}>
              {t("Resume")}
            </button>
          )}
          {can.cancel && (
            <button
              type="button"
              aria-disabled={paused}
              title={t("Work is kept")}
              onClick={() => send({ type: "cancel" })}
            >
              {t("Cancel run")}
            </button>
          )}
          {can.finish.length > 0 && (
            <button type="button" class={standing === "done" ? "primary" : ""} onClick={onFinish}>
              {t("Finish…")}
            </button>
          )}
        </div>
      </div>
      <p class="facts muted">
        {branch && <code>{branch}</code>}
        <span class="clip">{run.agent}</span>
        <span>{formatTime(run.elapsed)}</span>
        {usage.turns > 0 && <span>{t("cost {1}", costOf(usage, words()))}</span>}
        {run.parent && <a href={to(otherRun(run.parent))}>{t("delegated by {1}", run.parent)}</a>}
        <span>{run.id}</span>
      </p>
      <div class="progress" aria-hidden="true">
        {tallies.map(({ tone, count, label }) => (
          <i key={label} class={tone} style={{ flexGrow: count }} />
        ))}
      </div>
      <p class="facts tallies">
        {tallies.map(({ tone, label }) => (
          <Status key={label} tone={tone}>
            {label}
          </Status>
        ))}
        {final && final.status !== "pending" && <span class="muted">{t(`final gates ${final.status}`)}</span>}
        {final?.status === "pending" && final.reason && <span class="muted">{final.reason}</span>}
        {finished && <Ending {...finished} />}
      </p>
    </header>
  );
}

function Ending({ how, detail = "" }: NonNullable<Overview["finished"]>): VNode {
  if (how === "merge") return <b>{t("Merged into {1}", detail)}</b>;
  if (how !== "pr") return <b>{`${t(how === "keep" ? "Kept as it is." : "Discarded.")} ${detail}`}</b>;
  const link = (
    <a href={detail} target="_blank" rel="noreferrer">
      {detail}
    </a>
  );
  return (
    <b>
      {t("Pull request:")} {/^https?:\/\/\S+$/.test(detail) ? link : detail}
    </b>
  );
}
