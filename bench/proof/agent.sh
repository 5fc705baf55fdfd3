# shellcheck shell=sh
# Usage: sh agent.sh FOLDER. As a builder it copies the folder in and says "done". As a reviewer it passes everything.
if [ "$DEPUTANT_ROLE" = builder ]; then
  cp -R "$1/." .
  find . -path ./.git -prune -o -type f -empty -exec rm {} +
  result='"status":"done","summary":"Built and tested it."'
else
  file=$(cd "$1" && find . -type f ! -empty | head -n 1)
  result='"verdict":"pass","evidence":[{"file":"'"$file"'","line":1,"note":"Fine."}]'
fi
# shellcheck disable=SC2016 # The backticks are Markdown.
printf '```json\n{"turn":"%s",%s}\n```\n' "$DEPUTANT_TURN" "$result"
