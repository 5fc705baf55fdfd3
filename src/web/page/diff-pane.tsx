import { parsePatch, type StructuredPatch } from "diff";
import { Fragment, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { SheetFinding } from "../../views/task-sheet.ts";
import type { Patch } from "../wire.ts";
import { FindingCard } from "./finding-card.tsx";
import { useLive } from "./live.ts";
import { Fold, Problem, usePage } from "./parts.tsx";

interface Line {
  key: number;
  kind: "added" | "removed" | "same" | "hunk";
  text: string;
  old?: number;
  now?: number;
}

interface Marks {
  findings: SheetFinding[];
  wanted?: string;
}

const OPEN_FILES = 12;
const LINES = 1000;

export function DiffPane({ path, version, findings, wanted }: Marks & { path: string; version: unknown }): VNode {
  const { data, error } = useLive<Patch>(path, undefined, version);
  const files = useMemo(() => (data?.text ? parsePatch(data.text) : []), [data]);
  if (!data) return <Problem text={error} />;
  const names = new Set(files.map(nameOf));
  return (
    <>
      {data.cut && (
        <Problem text="Some files are left out, since the diff is over 2 MB. For all of it: deputant diff" />
      )}
      {files.length === 0 && !data.cut && <p class="muted">There is no change to show.</p>}
      <Cards findings={findings.filter(({ file = "" }) => !names.has(file))} wanted={wanted} />
      {files.map((file, index) => {
        const own = findings.filter((finding) => finding.file === nameOf(file));
        return (
          <Fold
            key={`${file.oldFileName} ${file.newFileName}`}
            open={index < OPEN_FILES || own.length > 0}
            summary={<Heading file={file} />}
          >
            {() => <FileDiff file={file} findings={own} wanted={wanted} />}
          </Fold>
        );
      })}
    </>
  );
}

function Heading({ file }: { file: StructuredPatch }): VNode {
  const count = (sign: string): number =>
    file.hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  const how = file.isCreate ? "new" : file.isDelete ? "deleted" : file.isRename && `was ${file.oldFileName?.slice(2)}`;
  const mode = !file.isCreate && !file.isDelete && file.newMode && `mode ${file.newMode}`;
  return (
    <>
      <code class="clip">{spelled(nameOf(file))}</code>
      <span class="clip muted grow">{[how, mode, file.isBinary && "binary"].filter(Boolean).join(" · ")}</span>
      <span class="figure muted">
        +{count("+")} −{count("-")}
      </span>
    </>
  );
}

function FileDiff({ file, findings, wanted }: Marks & { file: StructuredPatch }): VNode {
  const all = useMemo(() => linesOf(file), [file]);
  const sought = findings.find(({ id }) => id === wanted)?.line;
  const [lines, pager] = usePage(all, sought ? all.findIndex(({ now }) => now === sought) : 0, LINES);
  const shown = new Set(lines.map(({ now }) => now));
  return (
    <div class="diff">
      <Cards findings={findings.filter(({ line }) => !line || !shown.has(line))} wanted={wanted} />
      {lines.map(({ key, kind, text, old, now }) => (
        <Fragment key={key}>
          <div class={`line ${kind}`}>
            <span>{old}</span>
            <span>{now}</span>
            <code>{spelled(text)}</code>
          </div>
          {now && <Cards findings={findings.filter(({ line }) => line === now)} wanted={wanted} />}
        </Fragment>
      ))}
      {pager}
    </div>
  );
}

function Cards({ findings, wanted }: Marks): VNode {
  return (
    <>
      {findings.map((finding) => (
        <FindingCard key={finding.id} finding={finding} wanted={finding.id === wanted} />
      ))}
    </>
  );
}

function linesOf({ hunks }: StructuredPatch): Line[] {
  const lines = hunks.flatMap(({ oldStart, newStart, lines: texts }, index): Omit<Line, "key">[] => {
    let [old, now] = [oldStart, newStart];
    const numbered = texts.map((text): Omit<Line, "key"> => {
      if (text[0] === "+") return { kind: "added", text, now: now++ };
      if (text[0] === "-") return { kind: "removed", text, old: old++ };
      return text[0] === "\\" ? { kind: "hunk", text } : { kind: "same", text, old: old++, now: now++ };
    });
    return index > 0 ? [{ kind: "hunk", text: " ⋯" }, ...numbered] : numbered;
  });
  return lines.map((line, key) => ({ ...line, key }));
}

/** Without git's `a/` or `b/`. */
function nameOf({ isDelete, oldFileName, newFileName }: StructuredPatch): string {
  return (isDelete ? oldFileName : newFileName)?.slice(2) ?? "";
}

/** Controls and direction overrides could make code read as other code, so they are shown by number. */
function spelled(text: string): string {
  return text
    .replace(/\r$/, "")
    .replace(/(?!\t)[\p{Cc}\p{Bidi_Control}]/gu, (mark) => `‹U+${mark.charCodeAt(0).toString(16).padStart(4, "0")}›`);
}
