# shellcheck shell=sh
# Records the current folder as a tree, and writes the objects that the store lacks to $HOME/pack.
# Arguments: --exclude=PATTERN for each untracked path that stays out. For the rest, see src/worker/workspace/script.ts.
# Prints "tree ID", and a line for each piece of work that the tree lacks: "submodule PATH" for an edited submodule,
# "copy PATH" for an edited copy of the project, and "hidden PATH" for a file that a virtual environment hides.
# Lines that start with "message" hold the message of the agent's first commit.
# Exits with 3 where git refuses a file.
#
# Only plumbing is used, because `git add` and `git status` start git inside nested repositories, under their
# configuration. Lists hold one path a line, as git quotes and unquotes it.

lists=$HOME/lists
rm -rf "$lists" "$HOME"/*.lock
mkdir "$lists"
touch "$lists/environments" "$lists/installed" "$lists/forced"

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

# A worktree or a clone of this workspace, as against a repository that the agent made from nothing.
is_copy() {
  if [ -f "$1.git" ]; then
    grep -q '^gitdir: .*/worktrees/' "$1.git"
  else
    [ -f "$1.git/objects/info/alternates" ] && grep -qxFf "$GIT_DIR/objects/info/alternates" "$1.git/objects/info/alternates"
  fi
}

# A pyvenv.cfg with no Python beside it is an ordinary file.
is_environment() {
  for python in "$1"bin/python[0-9] "$1"lib/python[0-9]*/site-packages; do
    if [ -e "$python" ] || [ -L "$python" ]; then return 0; fi
  done
  return 1
}
ignores_itself() { [ -f "$1.gitignore" ] && grep -qxF '*' "$1.gitignore"; }

# Lists a virtual environment's own files, since source may share its folder. A package records where it put its own.
installed_in() {
  git --literal-pathspecs ls-files --others -- "$1pyvenv.cfg" "$1CACHEDIR.TAG" "$1.lock" "$1lib64" \
    "$1"lib/python[0-9]* "$1"include/python[0-9]* "$1"bin/python "$1"bin/python[0-9]* "$1"bin/*[Aa]ctivate* "$1bin/pydoc.bat"
  if ignores_itself "./$1"; then printf '%s.gitignore\n' "$1"; fi
  find "./$1lib" -type f -name RECORD -exec sed -n 's|^\.\./\.\./\.\./\([^,]*\),.*|\1|p' {} + |
    while IFS= read -r file; do printf '%s%s\n' "$1" "$file"; done
}

# A file that became a repository counts as deleted, and what is in it as new.
git diff-files --raw --ignore-submodules=dirty >"$lists/diff"
awk -F '\t' '$1 ~ /D$|^:1[02].... 160000/ { print $2 }' "$lists/diff" >"$lists/deleted"
awk -F '\t' '$1 !~ /D$|^:...... 160000/ { print $2 }' "$lists/diff" >"$lists/changed"
remove "$lists/deleted"

# Git takes a nested repository for an ordinary folder once the index has an entry in it.
# No such file exists, so the update below takes the entry out again.
while
  git -c core.excludesFile=$agent_excludes ls-files --others --exclude-standard --exclude='!pyvenv.cfg' "$@" \
    >"$lists/found" 2>"$lists/warnings" || { cat "$lists/warnings" >&2 && exit 1; }
  grep '/$' "$lists/found" | while IFS= read -r folder; do
    if is_copy "./$folder"; then printf '%s\n' "$folder"; fi
  done >"$lists/copies"
  without "$lists/found" "$lists/copies" >"$lists/new"
  sed -n 's|/\("\{0,1\}\)$|/.deputant-placeholder\1|p' "$lists/new" >"$lists/nested"
  [ -s "$lists/nested" ]
do
  if grep -qxFf "$lists/nested" "$lists/changed"; then cat "$lists/nested" >&2 && exit 3; fi
  cat "$lists/nested" >>"$lists/changed"
  awk -v entry="100644 $COMMIT" '{ print entry "\t" $0 }' "$lists/nested" | git update-index --index-info
done
if grep 'could not open directory' "$lists/warnings" >&2; then exit 3; fi

grep -E '(^|/)pyvenv\.cfg$' "$lists/new" | while IFS= read -r mark; do
  folder=${mark%pyvenv.cfg}
  if is_environment "./$folder"; then
    printf '%s\n' "$folder" >>"$lists/environments"
    installed_in "$folder" >>"$lists/installed"
  fi
done
without "$lists/new" "$lists/installed" >"$lists/written"

# Build caches carry a mark, whatever their folder is called.
awk '
  { path = $0; gsub(/^"|"$/, "", path) }
  NR == FNR { if (sub(/\/(CACHEDIR\.TAG|\.rustc_info\.json)$/, "/", path)) caches[path]; next }
  { for (cache in caches) if (index(path, cache) == 1) next; print }
' "$lists/written" "$lists/written" >>"$lists/changed"

compare_ignored "$@"
cat "$lists/forced" >>"$lists/changed"
git update-index --add --remove --replace --stdin <"$lists/changed" || exit 3
remove "$lists/dropped"

tree=$(git write-tree)
echo "tree $tree"
printf '%s\n^%s^{tree}\n' "$tree" "$COMMIT" | git pack-objects -q --revs --local --window=0 --stdout >"$HOME/pack"

# The agent's log of HEAD and its objects are read as data. Only a commit on the one that was checked out counts.
first_message() (
  tip=$(tail -n 1 .git/logs/HEAD | cut -d ' ' -f 2 | grep -xE '[0-9a-f]{40,64}') || exit
  export GIT_ALTERNATE_OBJECT_DIRECTORIES="$GIT_ALTERNATE_OBJECT_DIRECTORIES:.git/objects"
  first=$(git rev-list --first-parent --parents "$tip" --not --all | sed -n "s/ $COMMIT\$//p")
  [ -n "$first" ] && git rev-list --no-walk --no-commit-header --encoding=UTF-8 --format=%B "$first"
)
if [ -f .git/logs/HEAD ]; then first_message 2>/dev/null | head -c 4000 | awk '{ print "message " $0 }'; fi

# Runs git in the folder $1, with the index $2.
git_in() (
  cd "./$1" || exit
  index=$2 && shift 2
  GIT_INDEX_FILE=$index git "$@"
)

report_edits() {
  [ -d "./$1" ] || return 0
  git_in "$1" "$3" update-index -q --ignore-submodules --refresh >/dev/null || :
  edits=$(
    git_in "$1" "$3" diff-files --name-only --ignore-submodules
    git_in "$1" "$3" ls-files --others --exclude-standard --exclude-from="$GIT_DIR/clone/info/exclude"
  )
  if [ -n "$edits" ]; then printf 'submodule %s\n' "$1"; fi
}
each_submodule report_edits

# A copy holds work if a file in it is neither as it was checked out nor as it is in the tree.
in_copy() { git_in "$copy" "$lists/index" "$@"; }
while IFS= read -r copy; do
  in_copy read-tree "$COMMIT"
  in_copy ls-files --cached --others --exclude-standard "$@" >"$lists/copied"
  in_copy update-index --add --remove --replace --stdin <"$lists/copied" || exit 3
  in_copy diff-index --cached --name-only "$COMMIT" >"$lists/edited"
  in_copy diff-index --cached --name-only "$tree" >"$lists/different"
  if grep -qxFf "$lists/edited" "$lists/different"; then printf 'copy %s\n' "$copy"; fi
done <"$lists/copies"

# Some tools give a virtual environment a .gitignore that hides its whole folder.
while IFS= read -r folder; do
  ignores_itself "./$folder" || continue
  git --literal-pathspecs ls-files --others "$@" -- "./$folder" >"$lists/beside"
  without "$lists/beside" "$lists/installed" | sed -n '1,10s/^/hidden /p'
done <"$lists/environments"
