#!/bin/bash
#SBATCH --nodes=1 --cpus-per-task=16 --mem=32G --time=04:00:00
#SBATCH --signal=B:TERM@120 --requeue
#
# sbatch deploy/run.sbatch RESULTS run TASKS --model openai:NAME --base-url URL
#
# The work is done on the node's own disk, and copied to the folder RESULTS however the job ends.
# The same command again resumes.
set -euo pipefail
results=$(realpath -m "$1")
shift

scratch=$(mktemp -d "${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/runback-XXXXXX")
mkdir -p "$results"
cp -a "$results" "$scratch/out"

# A script's background jobs ignore SIGINT, on which runback stops cleanly.
TMPDIR=$scratch env --default-signal=INT runback "$@" --out "$scratch/out" &
work=$!
trap 'kill -INT $work' TERM
status=0
while kill -0 $work 2>/dev/null; do wait $work || true; done
wait $work || status=$?

# A resume makes the snapshots again. The earlier results stay until the new ones are whole.
rm -rf "$results.new" && mkdir "$results.new"
tar -C "$scratch/out" --exclude=./snapshots -c . | tar -C "$results.new" -x
mv "$results" "$results.old" && mv "$results.new" "$results" && rm -rf "$results.old"
chmod -R u+rwX "$scratch" && rm -rf "$scratch"
exit $status
