# Records the current folder as a tree, and writes the objects that the store lacks to $HOME/pack.
# Arguments: --exclude=PATTERN for each untracked path that stays out. For the rest, see src/git/workspace/script.ts.
# Prints "tree ID", and "submodule PATH" for each edited submodule.
# Exits with 3 where git refuses a file.
#
# Only plumbing is used, because `git add` and `git status` start git inside nested repositories, under their
# configuration. Lists hold one path a line, as git quotes and unquotes it.

lists=$HOME/lists
rm -rf "$lists" "$HOME"/*.lock
mkdir "$lists"

# The agent's index and excludes are read as data, to learn which ignored files it means to keep.
agent_excludes=/dev/null
if [ -f .git/info/exclude ]; then agent_excludes=.git/info/exclude; fi
ignored_entries() {
  $1 -c core.excludesFile=$agent_excludes ls-files --cached --stage --ignored --exclude-standard | sed /^160000/d | cut -f 2
}
without() { awk 'FILENAME == ARGV[1] { seen[$0]; next } !($0 in seen)' "$2" "$1"; }
remove() { if [ -s "$1" ]; then git update-index --force-remove --stdin <"$1"; fi; }
agent_git() { GIT_INDEX_FILE=$PWD/.git/index git "$@"; }

# Lists the ignored files that only the agent's index has ("forced"), or only this one ("dropped").
compare_ignored() {
  [ -f .git/index ] || return 0
  # Matching every path is slow, and needless where the new and deleted files explain all differences.
  for command in git agent_git; do
    $command diff-index --cached --name-only --diff-filter=AD "$COMMIT" || return 0
  done >"$lists/moved"
  cat "$lists/new" "$lists/deleted" >"$lists/explained"
  [ -n "$(without "$lists/moved" "$lists/explained")" ] || return 0

  ignored_entries git >"$lists/ours"
  ignored_entries agent_git >"$lists/theirs"
  agent_git ls-files --cached --ignored "$@" | cat - "$lists/ours" >"$lists/barred"
  without "$lists/theirs" "$lists/barred" >"$lists/forced"
  # In a repository that the agent made afresh, a missing entry says nothing.
  if [ -f .git/objects/info/alternates ]; then without "$lists/ours" "$lists/theirs" >"$lists/dropped"; fi
}

# A file that became a repository counts as deleted, and what is in it as new.
git diff-files --raw --ignore-submodules=dirty >"$lists/diff"
awk -F '\t' '$1 ~ /D$|^:1[02].... 160000/ { print $2 }' "$lists/diff" >"$lists/deleted"
awk -F '\t' '$1 !~ /D$|^:...... 160000/ { print $2 }' "$lists/diff" >"$lists/changed"
remove "$lists/deleted"

# Git takes a nested repository for an ordinary folder once the index has an entry in it.
# No such file exists, so the update below takes the entry out again.
while
  git -c core.excludesFile=$agent_excludes ls-files --others --exclude-standard "$@" >"$lists/new" 2>"$lists/warnings" ||
    { cat "$lists/warnings" >&2 && exit 1; }
  sed -n 's|/\("\{0,1\}\)$|/.deputant-placeholder\1|p' "$lists/new" >"$lists/nested"
  [ -s "$lists/nested" ]
do
  if grep -qxFf "$lists/nested" "$lists/changed"; then cat "$lists/nested" >&2 && exit 3; fi
  cat "$lists/nested" >>"$lists/changed"
  awk -v entry="100644 $COMMIT" '{ print entry "\t" $0 }' "$lists/nested" | git update-index --index-info
done
if grep 'could not open directory' "$lists/warnings" >&2; then exit 3; fi

# Build caches and virtual environments carry a mark, whatever their folder is called.
awk '
  { path = $0; gsub(/^"|"$/, "", path) }
  NR == FNR { if (sub(/\/(CACHEDIR\.TAG|\.rustc_info\.json|pyvenv\.cfg)$/, "/", path)) caches[path]; next }
  { for (cache in caches) if (index(path, cache) == 1) next; print }
' "$lists/new" "$lists/new" >>"$lists/changed"

: >"$lists/forced"
compare_ignored "$@"
cat "$lists/forced" >>"$lists/changed"
git update-index --add --remove --replace --stdin <"$lists/changed" || exit 3
remove "$lists/dropped"

tree=$(git write-tree)
echo "tree $tree"
printf '%s\n^%s^{tree}\n' "$tree" "$COMMIT" | git pack-objects -q --revs --local --window=0 --stdout >"$HOME/pack"

report_edits() {
  [ -d "./$1" ] || return 0
  edits=$(
    export GIT_INDEX_FILE="$3"
    cd "./$1"
    git update-index -q --ignore-submodules --refresh >/dev/null || :
    git diff-files --name-only --ignore-submodules
    git ls-files --others --exclude-standard --exclude-from="$GIT_DIR/clone/info/exclude"
  )
  if [ -n "$edits" ]; then printf 'submodule %s\n' "$1"; fi
}
each_submodule report_edits
