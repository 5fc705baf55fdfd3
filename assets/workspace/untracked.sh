# Deletes the untracked files under the paths given as arguments, and the folders that this empties.
# Then lists the untracked paths that are left.

if [ $# -gt 0 ]; then git --literal-pathspecs clean -qffdx -- "$@"; fi
last=
for path; do
  folder=${path%/*}
  if [ "$folder" != "$path" ] && [ "$folder" != "$last" ]; then rmdir -p -- "$folder" 2>/dev/null || true; fi
  last=$folder
done
git ls-files -z --others --directory
