#!/usr/bin/env bash
# Merges the files of 1,000 nodes, and prints the time and the memory as Markdown rows.
#
#   BUILD=build scripts/benchmark-merge.sh [DATABASE]
#
# Each node's file is a copy of one calibration, under another name: that in DATABASE, else one of
# BUDGET seconds (default: 60) made here, with a pool if there are two cores.
set -euo pipefail
accsplit=$(cd "${BUILD:-build}" && pwd)/bin/accsplit
nodes=1000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if (($#)); then
    cp "$1" "$scratch/one.db"
else
    "$accsplit" calibrate --db "$scratch/one.db" --budget "${BUDGET:-60}" \
        --device "$( (($(nproc) > 1)) && echo pool:1 || echo none)" >&2
fi
cd "$scratch"
samples=$(sqlite3 one.db 'SELECT count(*) FROM samples')
mkdir all.db.d
for ((node = 0; node < nodes; node++)); do
    cp one.db "all.db.d/node$node.db"
    sqlite3 "all.db.d/node$node.db" "PRAGMA synchronous = OFF;
        UPDATE profile SET node = 'node$node', uid = lower(hex(randomblob(16)))"
done

command time -f '%e %M' -o usage "$accsplit" merge --db all.db all.db.d >&2
read -r seconds kibibytes <usage
merged=$(sqlite3 all.db 'SELECT count(*) FROM sample')
((merged == nodes * samples)) || { echo "merged $merged samples, not $((nodes * samples))" >&2 && exit 1; }

# row FIGURE TARGET MEASURED UNIT
row() {
    awk -v figure="$1" -v target="$2" -v measured="$3" -v unit="$4" 'BEGIN {
        printf "| %s | %g %s | %.3g %s | %s |\n", figure, target, unit, measured, unit,
            measured <= target ? "met" : "**missed**" }'
}
row "Merging 1,000 nodes' files of $samples samples each: time" 60 "$seconds" s
row "The same, into a file of $(($(stat -c %s all.db) / 1000000)) MB: peak memory" 1000 \
    $((kibibytes * 1024 / 1000000)) MB
