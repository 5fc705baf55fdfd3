import { parsePatch, type StructuredPatch } from "diff";
import { Fragment, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { formatPlace } from "../../views/format.ts";
import type { SheetFinding, TaskSheet } from "../../views/task-sheet.ts";
import type { Excerpt, Patch } from "../wire.ts";
import { CommentBox, comments, isAt, type Spot, startComment } from "./comments.tsx";
import { FindingCard } from "./finding-card.tsx";
import { runPath, useLive } from "./live.ts";
import { Fold, Problem, Status, usePage } from "./parts.tsx";
import { hasLine, type Line, linesOf, nameOf, spelled } from "./patch.ts";
import { t } from "./words.ts";

/** Whose change it is, and what is shown at its lines. */
interface Subject extends Pick<TaskSheet, "findings" | "survivors"> {
  run: string;
  task?: string;
  /** The finding that the reader came for. */
  wanted?: string;
  /** Whether the run can take an amendment. */
  takesComments: boolean;
}

const OPEN_FILES = 12;
const LINES = 1000;

export function DiffPane({ subject, version }: { subject: Subject; version: unknown }): VNode {
  const { run, task, findings, survivors, wanted } = subject;
  const { data, error } = useLive<Patch>(runPath(run, "/diff", { task }), undefined, version);
  const files = useMemo(() => (data?.text ? parsePatch(data.text) : []), [data]);
  const omitted = useMemo(() => data?.omitted.flatMap((header) => parsePatch(header)).map(nameOf) ?? [], [data]);
  if (!data) return <Problem text={error} />;
  const outside = findings.filter(
    ({ file, line }) => !line || !files.some((each) => nameOf(each) === file && hasLine(each, line)),
  );
  return (
    <>
      {omitted.length > 0 && (
        <p class="left-out">
          {t("Too large to show here: {1}. To see it all: deputant diff", spelled(omitted.join(", ")))}
        </p>
      )}
      {files.length + omitted.length + findings.length === 0 && <p class="muted">{t("There is no change to show.")}</p>}
      {outside.map((finding, index) =>
        finding.file && finding.line ? (
          <Fold
            key={finding.id}
            open={index < OPEN_FILES || finding.id === wanted}
            summary={<code class="clip">{spelled(formatPlace(finding))}</code>}
          >
            {() => <Around finding={finding} subject={subject} />}
          </Fold>
        ) : (
          <FindingCard key={finding.id} finding={finding} wanted={finding.id === wanted} />
        ),
      )}
      {files.map((file, index) => (
        <Fold
          key={`${file.oldFileName} ${file.newFileName}`}
          open={index < OPEN_FILES || [...findings, ...survivors].some((mark) => mark.file === nameOf(file))}
          summary={<Heading file={file} />}
        >
          {() => <Code file={nameOf(file)} lines={linesOf(file)} subject={subject} />}
        </Fold>
      ))}
    </>
  );
}

function Heading({ file }: { file: StructuredPatch }): VNode {
  const count = (sign: string): number =>
    file.hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  const facts = [
    file.isCreate && t("new"),
    file.isDelete && t("deleted"),
    file.isRename && t("was {1}", spelled(file.oldFileName?.slice(2) ?? "")),
    !file.isCreate && !file.isDelete && file.newMode && t("mode {1}", file.newMode),
    file.isBinary && t("binary"),
  ];
  return (
    <>
      <code class="clip">{spelled(nameOf(file))}</code>
      <span class="clip muted grow">{facts.filter(Boolean).join(" · ")}</span>
      <span class="figure muted">
        +{count("+")} −{count("-")}
      </span>
    </>
  );
}

/** A finding at a line that the diff does not have, in the code around it. */
function Around({ finding, subject }: { finding: SheetFinding; subject: Subject }): VNode {
  const { file = "", line } = finding;
  const { data, error } = useLive<Excerpt>(runPath(subject.run, "/excerpt", { task: subject.task, file, line }));
  if (!data) return <Problem text={error} />;
  const lines = data.lines.map((text, index): Line => ({ kind: "same", text: ` ${text}`, now: data.first + index }));
  // A later fix may have taken the line away.
  if (!lines.some(({ now }) => now === line)) {
    return <FindingCard finding={finding} wanted={finding.id === subject.wanted} />;
  }
  return <Code file={file} lines={lines} subject={{ ...subject, findings: [finding], survivors: [] }} />;
}

function Code({ file, lines: all, subject }: { file: string; lines: Line[]; subject: Subject }): VNode {
  const findings = subject.findings.filter((finding) => finding.file === file);
  const survivors = subject.survivors.filter((mutant) => mutant.file === file);
  const sought = findings.find(({ id }) => id === subject.wanted)?.line;
  const [lines, pager] = usePage([...all.entries()], sought ? all.findIndex(({ now }) => now === sought) : 0, LINES);
  const { run, task, takesComments } = subject;
  const written = comments.use().filter(() => takesComments);
  const spotOf = ({ now = 0, text }: Line): Spot => ({ run, task, file, line: now, code: text.slice(1) });
  const first = lines.find(([, { now }]) => now)?.[0];
  return (
    <div class="diff">
      {lines.map(([index, line]) => {
        const { kind, text, old, now } = line;
        return (
          <Fragment key={index}>
            <div class={`line ${kind}`}>
              <span>{old}</span>
              {now && takesComments ? (
                <button
                  type="button"
                  tabIndex={index === first ? 0 : -1}
                  aria-label={t("Comment on line {1}", now)}
                  title={t("Comment on line {1}", now)}
                  onClick={() => startComment(spotOf(line))}
                  onKeyDown={moveAlongLines}
                >
                  {now}
                </button>
              ) : (
                <span>{now}</span>
              )}
              <code>{spelled(text)}</code>
            </div>
            {findings
              .filter((finding) => now && finding.line === now)
              .map((finding) => (
                <FindingCard key={finding.id} finding={finding} wanted={finding.id === subject.wanted} />
              ))}
            {survivors
              .filter((mutant) => mutant.line === now)
              .map(({ change }) => (
                <p key={change} class="finding mutant waiting">
                  <Status tone="waiting">{t("Surviving mutant")}</Status> {t("The tests still pass with: {1}", change)}
                </p>
              ))}
            {written.filter(isAt(spotOf(line))).map((comment) => (
              <CommentBox key="comment" comment={comment} />
            ))}
          </Fragment>
        );
      })}
      {pager}
    </div>
  );
}

/** Tab stops once in each file, and the arrows go on from there. */
function moveAlongLines(event: KeyboardEvent): void {
  const button = event.target as HTMLElement;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const all = [...(button.closest(".diff")?.querySelectorAll<HTMLElement>(".line > button") ?? [])];
  all[all.indexOf(button) + step]?.focus();
}
