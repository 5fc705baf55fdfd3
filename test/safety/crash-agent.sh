# shellcheck shell=sh
# A command agent with no memory: each result follows from the prompt and the workspace, so a kill changes none.
# It logs a turn only after printing its result. A line that is logged twice is a finished turn that was repeated.
prompt=$(cat)
role=$DEPUTANT_ROLE task=$DEPUTANT_TASK phase=first
sleep 300 &

case $role$task:$prompt in
  builder1:*MEND-THIS* | builder2:*ROUND-UP*) phase=second ;;
  spec1:* | quality1:*) grep -q second 1.txt && phase=second ;;
esac
case $role$task:$phase in
  builder2:first) result='"status": "question", "question": "Which way?"' ;;
  builder*)
    case $task in sync-*) echo both >1.txt ;; esac
    echo half >"$task.txt"
    sleep 0.05
    echo "$task $phase" >"$task.txt"
    result='"status": "done", "summary": "Built."'
    ;;
  coordinator*) result='"escalate": "The plan does not say."' ;;
  spec1:first) result='"verdict": "fail", "findings": [{"severity": "important", "file": "1.txt", "message": "MEND-THIS"}]' ;;
  *) result='"verdict": "pass", "evidence": [{"file": "'${task:-1}'.txt", "line": 1, "note": "Read."}]' ;;
esac
# shellcheck disable=SC2016 # The backticks are Markdown.
printf '```json\n{"turn": "%s", %s}\n```\n' "$DEPUTANT_TURN" "$result"
echo "$role$task $phase" >>"$1/finished"
