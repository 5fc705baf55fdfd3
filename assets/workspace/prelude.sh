# shellcheck shell=sh
# Runs before each of the other scripts here.
set -eu

# Calls a function with the path, the tree and the index of each submodule, outer ones first.
each_submodule() {
  number=0
  while read -r id path; do
    number=$((number + 1))
    "$1" "$path" "$id" "$HOME/index-$number" </dev/null
  done <"$GIT_DIR/submodules"
}
