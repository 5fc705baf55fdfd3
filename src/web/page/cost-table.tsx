import type { VNode } from "preact";
import type { Costs } from "../../views/details.ts";
import { formatTime } from "../../views/format.ts";
import type { Overview } from "../../views/overview.ts";
import type { Spend } from "../../views/turns.ts";
import { costOf } from "../../views/words.ts";
import { runPath, useLive } from "./live.ts";
import { Problem } from "./parts.tsx";
import { t, words } from "./words.ts";

export function CostTable({ run }: { run: Overview }): VNode {
  const { data, error } = useLive<Costs>(runPath(run.id, "/costs"), 2000);
  if (!data) return <Problem text={error} />;
  return (
    <section class="canvas costs" aria-label={t("Cost by role")}>
      <table>
        <thead>
          <tr>
            <th>{t("Role")}</th>
            <th>{t(`Share of ${data.shareOf}`)}</th>
            {(["Calls", "Agent time", "Tokens", "Cost"] as const).map((name) => (
              <th key={name} class="figure">
                {t(name)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {data.roles.map(({ role, agents, share, usage, ms }) => (
            <tr key={role}>
              <td>
                {role} <small class="muted clip">{agents.join(", ")}</small>
              </td>
              <td class="share muted">
                <i style={{ width: `${share * 75}%` }} /> {Math.round(share * 100)}%
              </td>
              <Figures usage={usage} ms={ms} />
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <td colSpan={2}>{t("Total")}</td>
            <Figures usage={run.usage} ms={data.roles.reduce((sum, { ms }) => sum + ms, 0)} />
          </tr>
        </tfoot>
      </table>
    </section>
  );
}

function Figures({ usage, ms }: { usage: Spend; ms: number }): VNode {
  return (
    <>
      <td class="figure">{usage.turns}</td>
      <td class="figure">{formatTime(ms)}</td>
      <td class="figure">{usage.tokens?.toLocaleString("en") ?? words().unknown}</td>
      <td class="figure">{costOf(usage, words())}</td>
    </>
  );
}
