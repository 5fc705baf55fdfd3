#!/usr/bin/env bash
# Installs both packages from their tarballs, as a user would, and finds or installs a Temporal server. Then runs its
# arguments in a network of their own, where they can add and cut links, and where no process outlasts them.
set -euo pipefail
cd "$(dirname "$0")/../.."

isolated=(unshare --user --map-root-user --net --pid --fork --kill-child --mount-proc)
if ! command -v ip >/dev/null || ! "${isolated[@]}" true; then
  echo "This needs Linux with user namespaces, and the programs unshare, nsenter and ip (util-linux and iproute2)." >&2
  exit 2
fi

if ! command -v temporal >/dev/null; then
  server="$PWD/.cache/temporal"
  if [ ! -x "$server/bin/temporal" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "This needs the Temporal CLI 1.7 or later on PATH (https://docs.temporal.io/cli), or micromamba to install it." >&2
      exit 2
    fi
    micromamba create --quiet --yes --prefix "$server" --channel conda-forge temporalio-cli >/dev/null
  fi
  PATH="$PATH:$server/bin"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tarballs=("$scratch/$(npm pack --silent --pack-destination "$scratch")")
tarballs+=("$scratch/$(npm pack --silent --pack-destination "$scratch" ./cluster)")
npm install --global --prefix "$scratch/prefix" --prefer-offline --no-audit --no-fund --loglevel error "${tarballs[@]}"

DEPUTANT_TEST_PREFIX="$scratch/prefix" "${isolated[@]}" sh -c 'ip link set lo up && "$@"' sh "$@"
