#!/bin/sh
# Stands in for Claude Code under takt, and hands each step to the simulated agent. Judge calls are answered at once.
for prompt; do :; done

case $prompt in
  *"Review is already complete"*)
    role=judge
    case $prompt in *"Verdict: fail"*) step=2 ;; *) step=1 ;; esac
    answer='"result":"Judged.","structured_output":{"step":'$step',"reason":"As reported."}'
    ;;
  *)
    role=${prompt#*SIMULATED-ROLE=} && role=${role%%;*}
    task=${prompt#*SIMULATED-TASK=} && task=${task%%;*}
    case $(DEPUTANT_ROLE=$role DEPUTANT_TASK=$task sh "$BENCH_AGENT" "$BENCH_SCENARIO") in
      *'"verdict":"fail"'*) answer='"result":"Verdict: fail"' ;;
      *) answer='"result":"Verdict: pass"' ;;
    esac
    ;;
esac

echo "$role" >>"$BENCH_CALLS"
printf '{"type":"result","subtype":"success","is_error":false,"session_id":"simulated",%s}\n' "$answer"
