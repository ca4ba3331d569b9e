#!/bin/bash
# Runs a workflow on a Dask cluster that lives as long as this Slurm job:
#
#     sbatch workflows/cluster.sbatch workflows/nightly.toml
#
# Every node must see the captures, the store and the active virtual environment at the same paths.
# Install into that environment with: pip install '.[dask]'
# Dask runs code for anyone who can reach its ports, so use a network that only the cluster is on.
#
#SBATCH --job-name=pipeline-nightly
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=2
#SBATCH --mem-per-cpu=4G
#SBATCH --time=02:00:00
set -euo pipefail

workflow=${1:?Name a workflow file}
interface=${INTERFACE:-ib0}  # The network between the nodes.
export POLARS_MAX_THREADS=${SLURM_CPUS_PER_TASK:-1}
network=(--interface "$interface" --no-dashboard --dashboard-address 127.0.0.1:0)

meeting=$(mktemp -d "$PWD/.dask.XXXXXX")
# A worker that is asked to stop can wait for ever on a scheduler that has stopped first.
trap 'jobs -p | xargs -r kill -KILL || true; rm -rf "$meeting"' EXIT

dask scheduler "${network[@]}" --port 0 --scheduler-file "$meeting/scheduler.json" &
scheduler=$!
srun --cpus-per-task "$POLARS_MAX_THREADS" dask worker "${network[@]}" --nthreads 1 --no-nanny \
    --memory-limit 8GB --scheduler-file "$meeting/scheduler.json" &

until address=$(grep -som 1 'tcp://[^"]*' "$meeting/scheduler.json"); do
    kill -0 "$scheduler"  # Ends the job if the scheduler could not start.
    sleep 1
done
pipeline run "$workflow" --scheduler "$address"
