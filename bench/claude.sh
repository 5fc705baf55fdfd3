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
    for role in builder spec quality; do case $prompt in *"SIMULATED-ROLE=$role"*) break ;; esac; done
    read -r branch <.git/HEAD
    case $(DEPUTANT_ROLE=$role DEPUTANT_TASK=${branch#*/task-} sh "$BENCH_AGENT" "$BENCH_SCENARIO") in
      *'"verdict":"fail"'*) answer='"result":"Verdict: fail"' ;;
      *) answer='"result":"Verdict: pass"' ;;
    esac
    ;;
esac

echo "$role" >>"$BENCH_CALLS"
printf '{"type":"result","subtype":"success","is_error":false,"session_id":"simulated",%s}\n' "$answer"
