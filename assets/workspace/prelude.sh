# Runs before each of the other scripts here.
set -eu

# Calls a function with the path, the tree and the index of each submodule, outer ones first.
each_submodule() {
  number=0
  while read -r tree path; do
    number=$((number + 1))
    "$1" "$path" "$tree" "$HOME/index-$number" </dev/null
  done <"$GIT_DIR/submodules"
}
