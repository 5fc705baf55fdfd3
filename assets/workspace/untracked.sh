# shellcheck shell=sh
# Deletes the untracked files under the paths given as arguments, and the folders that this empties.
# Then lists the untracked paths that are left.

if [ $# -gt 0 ]; then git --literal-pathspecs clean -qffdx -- "$@"; fi
last=
for path; do
  folder=${path%/*}
  if [ "$folder" != "$path" ] && [ "$folder" != "$last" ]; then rmdir -p -- "$folder" 2>/dev/null || true; fi
  last=$folder
done

# Watching what set-up reads moves every file's change time, which git would take for an edit.
for index in "$GIT_INDEX_FILE" "$PWD/.git/index"; do
  if [ -f "$index" ]; then GIT_INDEX_FILE=$index git update-index -q --ignore-submodules --refresh >/dev/null 2>&1 || :; fi
done
git ls-files -z --others --directory
