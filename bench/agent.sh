# shellcheck shell=sh
# The simulated agent: sleeps for as long as its role takes, then writes its code and test or gives a verdict.
# Usage: sh agent.sh SCENARIO, where SCENARIO sets BUILD and REVIEW (seconds), REJECTS, CONFLICTS and ORDER.
# shellcheck source=/dev/null
. "$1"

# Each build adds a line to the task's file, so its length tells a reviewer the round.
file=tasks/${DEPUTANT_TASK:-1}.txt

pause() { [ "$1" = 0 ] || sleep "$1"; }
# shellcheck disable=SC2016 # The backticks are Markdown.
result() { printf '```json\n{"turn":"%s",%s}\n```\n' "$DEPUTANT_TURN" "$1"; }

round=0
[ ! -f "$file" ] || while read -r _; do round=$((round + 1)); done <"$file"

# A function with three lines to mutate, and its test. CONFLICTS lists TASK:ROUND:OTHER for each fix that also writes
# the file of another task.
write_part() {
  part=src/parts/$DEPUTANT_TASK.js
  [ ! -f "$part" ] || while read -r line; do case $line in '<<<<<<<'*) conflicted=1 ;; esac; done <"$part"
  printf '%s\n' "// Round $round" 'exports.fee = (amount, rate) => {' '  if (amount < 0) throw new Error("negative");' \
    '  const fee = amount * rate;' '  return fee + 1;' '};' >"$part"
  printf '%s\n' "const { fee } = require('../$part'), assert = require('node:assert');" \
    "require('node:test')('fee $DEPUTANT_TASK', () => {" '  assert.deepEqual([fee(0, 2), fee(3, 2)], [1, 7]);' \
    '  assert.throws(() => fee(-1, 2));' '});' >"test/$DEPUTANT_TASK.test.js"
  for conflict in $CONFLICTS; do
    case $conflict in "$DEPUTANT_TASK:$round:"*) echo "// From task $DEPUTANT_TASK" >"src/parts/${conflict##*:}.js" ;; esac
  done
}

case $DEPUTANT_ROLE in
  builder)
    pause "$BUILD"
    [ ! -d src/parts ] || write_part
    # Resolving a conflict is no round of review.
    [ -n "${conflicted:-}" ] || echo "Work on task $DEPUTANT_TASK" >>"$file"
    result '"status":"done","summary":"Built it."'
    ;;
  sequencer)
    pause "$REVIEW"
    result "\"tasks\":$ORDER"
    ;;
  coordinator) result '"answer":"Go on."' ;;
  delegate) echo "Done." ;;
  planner) printf '## Task 1: Build it\n\nFiles: tasks/1.txt\n' ;;
  *)
    pause "$REVIEW"
    [ -f "$file" ] || [ "$DEPUTANT_ROLE" = compliance ] || for file in tasks/*.txt; do break; done
    case " $REJECTS " in
      *" $DEPUTANT_ROLE:$DEPUTANT_TASK:$round "*)
        result '"verdict":"fail","findings":[{"severity":"important","file":"'"$file"'","message":"Try again."}]'
        ;;
      *) result '"verdict":"pass","evidence":[{"file":"'"$file"'","line":1,"note":"It is there."}]' ;;
    esac
    ;;
esac
