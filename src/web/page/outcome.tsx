import { Fragment, type VNode } from "preact";
import type { Note, NoteKind } from "../../views/notes.ts";
import type { Overview } from "../../views/overview.ts";
import type { RunOutcome } from "../../views/task-sheet.ts";
import { FindingCard } from "./finding-card.tsx";
import { runPath, useLive } from "./live.ts";
import { Lines, Mark, Problem, usePage } from "./parts.tsx";
import { sheet, to, WHOLE } from "./route.ts";
import { t, words } from "./words.ts";

const PROOF_TONES = { proven: "done", unproven: "skipped", doubtful: "stuck" } as const;
const AT_ONCE = 20;

/** What was rejected, and what was decided without the person. */
export function Outcome({ run }: { run: Overview }): VNode {
  const { data, error } = useLive<RunOutcome>(runPath(run.id, "/outcome"), 2000);
  if (!data) return <Problem text={error} />;
  const { proofs, findings, notes } = data;
  return (
    <section class="outcome" aria-label={t("Outcome")}>
      {notes.length + findings.length === 0 && (
        <p class="muted">{t("Nothing was rejected, and nothing was decided without you.")}</p>
      )}
      <Group title={words().findings} items={findings}>
        {(finding) => <FindingCard finding={finding} linked />}
      </Group>
      <Notes notes={notes} named />
      <Group title={words().proof} items={proofs}>
        {({ task, verdict, text }) => (
          <div class="note">
            <Subject task={task} />
            <p>
              <Mark tone={PROOF_TONES[verdict]} /> {text}
            </p>
          </div>
        )}
      </Group>
    </section>
  );
}

/** A heading for each kind. Where they are `named`, each note says which task it is about. */
export function Notes({ notes, named }: { notes: Note[]; named?: boolean }): VNode {
  return (
    <>
      {(Object.entries(words().note) as [NoteKind, string][]).map(([kind, title]) => (
        <Group key={kind} title={title} items={notes.filter((note) => note.kind === kind)}>
          {({ task, step, lead, lines }) => (
            <div class="note">
              {named && <Subject task={task} />}
              <div class="prose">
                {lead && <b>{lead}</b>}
                <Lines lines={lines} />
              </div>
              {step !== undefined && (
                <a href={to(sheet(task ?? WHOLE, { pane: "steps", step: String(step) }))}>{t("Details")}</a>
              )}
            </div>
          )}
        </Group>
      ))}
    </>
  );
}

function Group<Item>(props: { title: string; items: Item[]; children: (item: Item) => VNode }): VNode | null {
  const { title, items, children } = props;
  const [page, pager] = usePage([...items.entries()], 0, AT_ONCE);
  if (items.length === 0) return null;
  return (
    <section class="group" aria-label={title}>
      <h3>
        {title} · {items.length}
      </h3>
      {page.map(([index, item]) => (
        <Fragment key={index}>{children(item)}</Fragment>
      ))}
      {pager}
    </section>
  );
}

function Subject({ task }: { task?: string }): VNode {
  return (
    <a class="subject" href={to(sheet(task ?? WHOLE))}>
      {task === undefined ? t("Whole run") : words().task(task)}
    </a>
  );
}
