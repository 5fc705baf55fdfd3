import "./styles/base.css";
import "./styles/frame.css";
import "./styles/run.css";
import "./styles/charts.css";
import "./styles/sheet.css";
import { render, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Overview } from "../../views/overview.ts";
import type { RunList } from "../wire.ts";
import { keepFocus } from "./focus.ts";
import { connection, runPath, useLive } from "./live.ts";
import { Lines, Problem } from "./parts.tsx";
import { go, useRoute } from "./route.ts";
import { RunPage } from "./run-page.tsx";
import { Sidebar } from "./sidebar.tsx";
import { t } from "./words.ts";

const LOST = {
  down: "The dashboard has stopped, so this may be out of date. Start it again with: deputant ui",
  replaced:
    "The dashboard was started again, and this page no longer follows it. Open the new address that it printed.",
} as const;

keepFocus();
render(<App />, document.body);

function App(): VNode {
  const route = useRoute();
  const { data: list, error } = useLive<RunList>(`runs?scope=${route.scope ?? ""}`, 2000);
  const shown = useLive<Overview>(route.run ? runPath(route.run) : undefined, 1000);
  const link = connection.use();
  document.documentElement.lang = (shown.data ?? list?.runs[0])?.lang ?? "en";
  const newest = list?.runs[0]?.id;
  // Pinned, so that a run that starts later does not take the page from under the reader.
  useEffect(() => {
    if (!route.run && newest) go({ run: newest }, "replace");
  }, [route.run, newest]);

  return (
    <div class="app">
      <Sidebar list={list} current={route.run} />
      {shown.data ? (
        <RunPage key={route.run} run={shown.data} error={shown.error} route={route} />
      ) : (
        <main>
          <Problem text={shown.error ?? error} />
          {list && !newest && !route.run && (
            <div class="empty">
              <h1>{t("No runs yet")}</h1>
              <Lines
                lines={[t("Start one with `deputant run PLAN`, or try `deputant demo --wait`. It will appear here.")]}
              />
            </div>
          )}
        </main>
      )}
      {link !== "up" && (
        <div class="toast">
          <Problem text={t(LOST[link])} />
        </div>
      )}
    </div>
  );
}
