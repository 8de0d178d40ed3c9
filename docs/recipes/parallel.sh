#!/bin/bash
# Runs a sweep as shards under GNU parallel, then checks and prints the whole of it.
# usage: parallel.sh SHARDS DIR SCENARIO [SWEEP OPTION]...
# For several machines that share DIR: PARALLEL='--sshloginfile hosts --workdir .' parallel.sh ...
set -euo pipefail
shards=$1 folder=$2
shift 2
xactsim=${XACTSIM:-xactsim}

# A failed shard does not stop the others: merge names what it left undone.
for ((shard = 1; shard <= shards; shard++)); do
  printf '%q ' "$xactsim" sweep "$@" --out "$folder" --shard "$shard/$shards" --jobs 1
  echo
done | PARALLEL_SHELL=/bin/bash parallel >/dev/null || true
"$xactsim" merge "$folder" --out "$folder"
