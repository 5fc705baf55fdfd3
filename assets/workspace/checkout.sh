# shellcheck shell=sh
# Makes the current folder hold exactly the files of $COMMIT. $UNCHANGED is not empty if the folder is known to be
# as the last checkout left it.
# Arguments: --exclude=PATTERN for each untracked path that stays. For the rest, see src/worker/workspace/script.ts.

rm -rf "$GIT_OBJECT_DIRECTORY" "$HOME"/*.lock "$HOME"/index-*
mkdir "$GIT_OBJECT_DIRECTORY"

# Cargo tracks its own inputs, so what it built is safe to keep.
for manifest in Cargo.toml */Cargo.toml */*/Cargo.toml; do
  target=${manifest%Cargo.toml}target
  if [ -f "$manifest" ] && [ -f "$target/.rustc_info.json" ]; then set -- "$@" "--exclude=/$target/"; fi
done

# Lists what git overlooks: repositories inside tracked folders, pipes, sockets and lost permissions.
# With "repair" first, puts them right.
overlooked() {
  mode=$1 && shift
  for argument; do
    shift
    case $argument in */) folder=${argument#--exclude=} && set -- "$@" -path ".${folder%/}" -prune -o ;; esac
  done
  if [ "$mode" = repair ]; then
    find . "$@" \( -name .git -o -type p -o -type s \) -prune -exec rm -rf {} + \
      -o -type d ! -perm -700 -exec chmod u+rwx {} \; -o -type f ! -perm -600 -exec chmod u+rw {} +
  else
    find . "$@" \( -name .git -o -type p -o -type s -o -type d ! -perm -700 -o -type f ! -perm -600 \) -prune -print
  fi
}

# Cleaning comes first, so that no stray .gitattributes has a say in how files are written.
reset() { git clean -qffdx "$@" && git read-tree --reset -u "$COMMIT"; }

# From the quickest way to the most thorough.
switch() { [ -n "$UNCHANGED" ] && [ -f "$GIT_INDEX_FILE" ] && git read-tree -m -u "$COMMIT"; }
reset_if_tidy() {
  overlooked list "$@" >"$HOME/overlooked" &
  reset "$@" && failed=false || failed=true
  wait
  ! $failed && [ ! -s "$HOME/overlooked" ]
}
repair() { overlooked repair "$@" && reset "$@"; }
start_afresh() { chmod -R u+rwX . && rm -f "$GIT_INDEX_FILE" && repair "$@"; }
{ switch || reset_if_tidy "$@" || repair "$@"; } 2>/dev/null || start_afresh "$@"

populate() {
  rm -rf "./$1" && mkdir "./$1"
  GIT_INDEX_FILE=$3 git -C "./$1" read-tree --reset -u "$2"
}
each_submodule populate

# The agent starts from a copy of the index, so its first `git status` is quick.
cp -pR "$GIT_DIR/clone" .git
cp -p "$GIT_INDEX_FILE" .git/index
