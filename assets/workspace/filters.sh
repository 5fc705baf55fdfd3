# shellcheck shell=sh
# Takes one file of each git filter that the arguments name out of git and back in. Fails if a filter does.

for name; do
  path=$(git ls-files -- ":(attr:filter=$name)" | sed '/^"/d' | sed -n 1p)
  [ -f "$path" ] || continue
  # Where a filter that is not marked as required fails, git only says so.
  if ! { git cat-file --filters "HEAD:$path" && git hash-object -- "$path"; } >/dev/null 2>"$HOME/errors" ||
    grep -qE '^error: .*(external filter|subprocess)' "$HOME/errors"; then
    cat "$HOME/errors" >&2
    exit 1
  fi
done
