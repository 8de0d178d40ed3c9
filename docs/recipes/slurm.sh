#!/bin/bash
# Submits a sweep as a Slurm job array, and a job that merges it afterwards. Prints the merging job's id.
# usage: slurm.sh SHARDS DIR SCENARIO [SWEEP OPTION]...
# Every node must see DIR and the scenario. sbatch reads SBATCH_PARTITION, SBATCH_TIMELIMIT and the like.
set -euo pipefail
shards=$1 folder=$2
shift 2
xactsim=${XACTSIM:-xactsim}
mkdir -p "$folder/logs"

array=$(
  sbatch --parsable --job-name=xactsim --array="1-$shards" --cpus-per-task="${CPUS:-1}" \
    --output="$folder/logs/shard-%a.log" /dev/stdin "$xactsim" sweep "$@" --out "$folder" <<'SCRIPT'
#!/bin/sh
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --jobs "$SLURM_CPUS_PER_TASK"
SCRIPT
)

# After any outcome, so that the log names the points of a shard that failed or ran out of time.
sbatch --parsable --job-name=xactsim-merge --dependency="afterany:${array%%;*}" --output="$folder/logs/merge.log" \
  /dev/stdin "$xactsim" merge "$folder" --out "$folder" <<'SCRIPT'
#!/bin/sh
exec "$@"
SCRIPT
