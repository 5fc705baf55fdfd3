# Deletes the untracked files under the paths given as arguments, then lists the untracked paths that are left.

if [ $# -gt 0 ]; then git --literal-pathspecs clean -qffdx -- "$@"; fi
git ls-files -z --others --directory
