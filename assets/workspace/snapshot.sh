# Records the current folder as a tree, and writes the objects that the store lacks to $HOME/pack.
# Arguments: --exclude=PATTERN for each untracked path that stays out. For the rest, see src/git/workspace-script.ts.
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
files() { git -c core.excludesFile=$agent_excludes ls-files "$@"; }
ignored_entries() { files --cached --stage --ignored --exclude-standard >"$1.all" && sed /^160000/d "$1.all" | cut -f 2 >"$1"; }
without() { awk 'FILENAME == ARGV[1] { seen[$0]; next } !($0 in seen)' "$2" "$1"; }
remove() { if [ -s "$1" ]; then git update-index --force-remove --stdin <"$1"; fi; }

compare_ignored() {
  [ -f .git/index ] && (export GIT_INDEX_FILE="$PWD/.git/index" && ignored_entries "$lists/theirs") || return 0
  ignored_entries "$lists/ours"
  # In a repository that the agent made afresh, a missing entry says nothing.
  if [ -f .git/objects/info/alternates ]; then without "$lists/ours" "$lists/theirs" >"$lists/dropped"; fi
  without "$lists/theirs" "$lists/ours" >"$lists/added"
  [ -s "$lists/added" ] || return 0
  GIT_INDEX_FILE=$PWD/.git/index git ls-files --cached --ignored "$@" >"$lists/barred"
  without "$lists/added" "$lists/barred" >"$lists/forced"
}
: >"$lists/forced"
compare_ignored "$@" 2>/dev/null &
comparing=$!

# A file that became a repository counts as deleted, and what is in it as new.
git diff-files --raw --ignore-submodules=dirty >"$lists/diff"
awk -F '\t' '$1 ~ /D$|^:1[02].... 160000/ { print $2 }' "$lists/diff" >"$lists/deleted"
awk -F '\t' '$1 !~ /D$|^:...... 160000/ { print $2 }' "$lists/diff" >"$lists/changed"
remove "$lists/deleted"

# Git takes a nested repository for an ordinary folder once the index has an entry in it.
# No such file exists, so the update below takes the entry out again.
while
  files --others --exclude-standard "$@" >"$lists/new" 2>"$lists/warnings" || { cat "$lists/warnings" >&2 && exit 1; }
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

wait $comparing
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
