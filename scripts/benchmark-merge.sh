#!/usr/bin/env bash
# Merges the files of 1,000 nodes, and prints the time and the memory as Markdown rows.
#
# Each node's file is a copy of one calibration, under another name. benchmark-common.sh has the settings.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
nodes=1000

calibrated node
cp "$ACCSPLIT_DB" "$scratch/one.db"
! "$accsplit" show --profile host >/dev/null 2>&1 || "$accsplit" profile remove host --db "$scratch/one.db" >&2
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

row "Merging 1,000 nodes' files of $samples samples each: time" "60 s" "%.3g s" "$seconds" "x <= 60"
row "The same, into a file of $(($(stat -c %s all.db) / 1000000)) MB: peak memory" "1000 MB" "%d MB" \
    $((kibibytes * 1024 / 1000000)) "x <= 1000"
