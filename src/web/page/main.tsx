import "./styles/base.css";
import "./styles/frame.css";
import "./styles/run.css";
import "./styles/charts.css";
import "./styles/sheet.css";
import { render, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { RunList } from "../wire.ts";
import { useLive } from "./live.ts";
import { go, useRoute } from "./route.ts";
import { RunPage } from "./run-page.tsx";
import { Sidebar } from "./sidebar.tsx";

render(<App />, document.body);

function App(): VNode {
  const route = useRoute();
  const { data: list, error } = useLive<RunList>(`runs?scope=${route.scope ?? ""}`, 2000);
  const newest = list?.runs[0]?.id;
  // Pinned, so that a run that starts later does not take the page from under the reader.
  useEffect(() => {
    if (!route.run && newest) go({ run: newest }, "replace");
  }, [route.run, newest]);

  return (
    <div class="app">
      <Sidebar list={list} current={route.run} />
      {route.run ? (
        <RunPage key={route.run} id={route.run} route={route} />
      ) : (
        <main>
          {error && <p class="problem">{error}</p>}
          {list && !newest && (
            <div class="empty">
              <h1>No runs yet</h1>
              <p>
                Start one with <code>deputant run PLAN</code>, or try <code>deputant demo --wait</code>. It will appear
                here.
              </p>
            </div>
          )}
        </main>
      )}
    </div>
  );
}
