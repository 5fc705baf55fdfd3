#!/bin/sh
# Stands first on a test command's PATH under each tool's name, and runs the real tool so that it leaves a report.
real=$0 tool=${0##*/} reports=$DEPUTANT_REPORTS whole=$PATH
# Where a project's tests run deputant, the outer check's copy is on the PATH too, and the two would start each other.
while bin=${real%/*} && [ -e "$bin/../deputant_report.py" ]; do
  rest=:$PATH:
  while case $rest in *":$bin:"*) true ;; *) false ;; esac; do rest=${rest%%":$bin:"*}:${rest#*":$bin:"}; done
  rest=${rest#:} && PATH=${rest%:}
  real=$(command -v "$tool") || { echo "$tool: not found" >&2; exit 127; }
done
[ -n "$reports" ] || exec "$real" "$@"

# With known failures, the report decides on failed tests, so that the rest of the script still runs.
finish() { # EXIT_CODE PATTERN_OF_A_FAILURE REPORT
  [ "$1" != 0 ] && [ -n "$DEPUTANT_KEEP_GOING" ] && grep -qs "$2" "$3" && : >"$reports/forgiven" && exit 0
  exit "$1"
}

case "$tool $* " in
node*\ --*permission\ *)
  # Node's permission model would refuse to load the listener.
  case $NODE_OPTIONS in *"$DEPUTANT_NODE_OPTION"*) NODE_OPTIONS=${NODE_OPTIONS%%"$DEPUTANT_NODE_OPTION"*}${NODE_OPTIONS#*"$DEPUTANT_NODE_OPTION"} ;; esac
  ;;
node\ *)
  # A script may have replaced the variable with its own.
  case $NODE_OPTIONS in *"$DEPUTANT_NODE_OPTION"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $DEPUTANT_NODE_OPTION" ;; esac
  PATH=$whole
  ;;
py*)
  case :$PYTHONPATH: in *":$DEPUTANT_HOOKS:"*) ;; *) export PYTHONPATH="$DEPUTANT_HOOKS${PYTHONPATH:+:$PYTHONPATH}" ;; esac
  ;;
go\ test\ -C* | go*\ -c\ * | go*\ -list* | go*\ -bench* | go*\ -fuzz* | go*\ -h*) ;;
go\ test\ *)
  unset DEPUTANT_REPORTS
  exec "$DEPUTANT_NODE" "$DEPUTANT_HOOKS/go.cjs" "$reports/$$.go.jsonl" "$@"
  ;;
cargo\ test\ *)
  unset DEPUTANT_REPORTS
  case " $* " in *" --no-fail-fast "*) ;; *) shift && set -- test ${DEPUTANT_KEEP_GOING:+--no-fail-fast} "$@" ;; esac
  # Cargo names each test program on stderr and lists its tests on stdout, so both go to one file, in order.
  case " $* " in *" --message-format"* | *" --format"* | *" --list "*) exec "$real" "$@" ;; esac
  { "$real" "$@" 2>&1; echo $? >"$reports/$$.code"; } | tee "$reports/$$.cargo.log"
  finish "$(cat "$reports/$$.code")" '^test result: FAILED' "$reports/$$.cargo.log"
  ;;
ctest*\ --output-junit* | ctest*\ --build-and-test*) ;;
ctest\ *)
  unset DEPUTANT_REPORTS
  "$real" "$@" --output-junit "$reports/$$.ctest.xml"
  finish $? '<failure' "$reports/$$.ctest.xml"
  ;;
esac
exec "$real" "$@"
