#!/usr/bin/env bash
#SBATCH --job-name=accsplit
#SBATCH --exclusive
#SBATCH --time=10
#
# Calibrates every node of the job, then joins the results. Give it the shape of the solver's jobs:
#
#   sbatch --nodes=64 --ntasks-per-node=4 --cpus-per-task=16 --gpus-per-node=4 \
#       calibrate.sbatch /shared/profiles.db --threads 8,16 --budget 240
#
# What follows the database goes to accsplit calibrate.
set -euo pipefail
database=${1:?name the database, on a file system that all the nodes share}
shift

# In some releases of Slurm, srun does not inherit --cpus-per-task.
[[ -z ${SLURM_CPUS_PER_TASK:-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# One bad node neither stops the others nor keeps their results from being merged.
status=0
srun --kill-on-bad-exit=0 --wait=0 accsplit calibrate --db "$database" "$@" || status=$?
accsplit merge --db "$database" "$database.d"
exit "$status"
