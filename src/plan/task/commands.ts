import { codeSpans } from "./labels.ts";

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
  /^(?:[\s,;.&()—–→:-]|\b(?:run|and|then|all|must|should|pass(?:es)?|succeeds?|is|are|green|clean|exits 0|tests?)\b)*$/i;

/** The commands in a `Verify:` value. The engine runs them as a gate, so prose and commands meant to fail yield none. */
export function commandsIn(value: string): string[] {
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
