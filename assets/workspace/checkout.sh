# Makes the current folder hold exactly the files of $COMMIT.
# Arguments: --exclude=PATTERN for each untracked path that stays. For the rest, see src/git/workspace-script.ts.

rm -rf "$GIT_OBJECT_DIRECTORY" "$HOME"/*.lock "$HOME"/index-*
mkdir "$GIT_OBJECT_DIRECTORY"

# Cargo tracks its own inputs, so what it built is safe to keep.
for manifest in Cargo.toml */Cargo.toml */*/Cargo.toml; do
  target=${manifest%Cargo.toml}target
  if [ -f "$manifest" ] && [ -f "$target/.rustc_info.json" ]; then set -- "$@" "--exclude=/$target/"; fi
done

# What git overlooks: repositories inside tracked folders, pipes, sockets and lost permissions.
sweep() {
  for argument; do
    shift
    case $argument in */) folder=${argument#--exclude=} && set -- "$@" -path ".${folder%/}" -prune -o ;; esac
  done
  find . "$@" \( -name .git -o -type p -o -type s \) -prune -exec rm -rf {} + \
    -o -type d ! -perm -700 -exec chmod u+rwx {} \; \
    -o -type f ! -perm -600 -exec chmod u+rw {} +
}

# Cleaning comes first, so that no stray .gitattributes has a say in how files are written.
reset() {
  sweep "$@" && git clean -qffdx "$@" && git read-tree --reset -u "$COMMIT"
}

if ! reset "$@"; then
  chmod -R u+rwX .
  rm -f "$GIT_INDEX_FILE"
  reset "$@"
fi

populate() {
  rm -rf "./$1" && mkdir "./$1"
  GIT_INDEX_FILE=$3 git -C "./$1" read-tree --reset -u "$2"
}
each_submodule populate

# The agent starts from a copy of the index, so its first `git status` is quick.
cp -pR "$GIT_DIR/clone" .git
cp -p "$GIT_INDEX_FILE" .git/index
