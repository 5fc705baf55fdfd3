# shellcheck shell=sh
# The simulated agent: sleeps for as long as its role takes, then writes a file or gives a verdict.
# Usage: sh agent.sh SCENARIO, where SCENARIO sets BUILD and REVIEW (seconds), REJECTS and ORDER.
# shellcheck source=/dev/null
. "$1"

# Each build adds a line to the task's file, so its length tells a reviewer the round.
file=tasks/${DEPUTANT_TASK:-1}.txt

pause() { [ "$1" = 0 ] || sleep "$1"; }
# shellcheck disable=SC2016 # The backticks are Markdown.
result() { printf '```json\n{"turn":"%s",%s}\n```\n' "$DEPUTANT_TURN" "$1"; }

case $DEPUTANT_ROLE in
  builder)
    pause "$BUILD"
    echo "Work on task $DEPUTANT_TASK" >>"$file"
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
    round=0
    [ ! -f "$file" ] || while read -r _; do round=$((round + 1)); done <"$file"
    case " $REJECTS " in
      *" $DEPUTANT_ROLE:$DEPUTANT_TASK:$round "*)
        result '"verdict":"fail","findings":[{"severity":"important","file":"'"$file"'","message":"Try again."}]'
        ;;
      *) result '"verdict":"pass","evidence":[{"file":"'"$file"'","line":1,"note":"It is there."}]' ;;
    esac
    ;;
esac
