import { codeSpans, type Labelled } from "./labels.ts";

const PROGRAMS =
  "npm|npx|pnpm|yarn|bunx?|deno|node|tsc|tsx|vitest|jest|eslint|biome|python3?|pytest|uv|poetry|tox|ruff|mypy|cargo|" +
  "golangci-lint|mvn|gradle|dotnet|bundle|rake|rspec|ruby|php|phpunit|composer|mix|flutter|dart|ctest|cmake|bazel|" +
  "bash|sh|git|grep|rg|cmp|shellcheck|curl|jq|ls|cat";
const PROGRAM = new RegExp(
  `^(?:${PROGRAMS}|go (?:test|vet|build|run)|swift (?:test|build)|(?:test|diff) -\\w+|\\./\\S+)(?:\\s|$)`,
);
/** Also English words, so they count only as code or with at most one argument. */
const WORD_PROGRAM = /^(?:make|just|task|test|diff|echo|exit|true|false)(?:\s|$)/;
const PROSE =
  /\s(?:the|is|are|should|and|that|with|works?|pass(?:es)?|succeeds|returns|shows|prints|fails?|sure|then|to)(?:\s|$)|\s[(—–→]|\w\.$|[^ -~]/;
const AROUND_COMMANDS =
  /^(?:[\s,;.&()—–→:-]|\b(?:run|and|then|all|both|must|should|pass(?:es)?|succeeds?|is|are|green|clean|exits 0|tests?)\b)*$/i;

const NEVER_ENDS = /^(?:npm|pnpm|yarn|bun) (?:run )?(?:dev|start|serve|watch)(?:\s|$)|\s--watch(?:\s|$)/;
const RED_STEP = /\b(?:verify|see|watch|confirm|check)\b.{0,24}\bfails?\W{0,4}$|\(red\)/i;
const EXPECTS_FAILURE = /^\W*(?:expect\w*\W+(?:(?:it|to|the|tests?)\s){0,3}|(?:it |this )?(?:should|must) )fail/i;

/** The commands of a `Verify:` field. The engine runs them as a gate, so prose and what is meant to fail yield none. */
export function gateCommands({ written, before, after }: Labelled): string[] {
  if (RED_STEP.test(before) || EXPECTS_FAILURE.test(after)) return [];
  return written.flatMap(commandsIn).filter((command) => !NEVER_ENDS.test(command));
}

function commandsIn(value: string): string[] {
  const spans = codeSpans(value);
  if (!spans.length) {
    const unquoted = value.replace(/"[^"]*"|'[^']*'/g, "Q");
    const known = PROGRAM.test(value) || (WORD_PROGRAM.test(value) && value.split(" ").length <= 2);
    return known && !PROSE.test(unquoted) ? [value] : [];
  }
  const around = value.replace(/`[^`]+`/g, "");
  if (!AROUND_COMMANDS.test(around)) return [];
  const alone = spans.length === 1 && /^\.?$/.test(around);
  const isCommand = (span: string) =>
    !/<[\w -]+>|\.\.\.\s|…/.test(span.replace("./...", "")) &&
    (PROGRAM.test(span) ||
      WORD_PROGRAM.test(span) ||
      (alone && /^(?:[![] |[A-Z_]+=\S+ |[a-z][\w./-]* [^=(])/.test(span)));
  return spans.every(isCommand) ? spans : [];
}
