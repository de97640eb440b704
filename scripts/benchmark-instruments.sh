#!/usr/bin/env bash
# Benchmarks membench and the Kokkos connector, as rows for docs/figures.md. Run nothing beside it.
#
# BUILD     the build folder (default: build)
# DEVICE    cuda:N for a GPU's memory; anything else is the host's (default: pool:1)
set -euo pipefail

build=${BUILD:-$(cd "$(dirname "$0")/.." && pwd)/build}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

device=none memory="the host's memory" reference='a STREAM-style copy'
if [[ ${DEVICE:-} == cuda* ]]; then
    device=$DEVICE memory="the memory of $DEVICE" reference=cudaMemcpy
fi

"$build/bin/accsplit" membench --device "$device" --chunks 0:1 --modes sequential --pools all \
    --dtypes int32,uint64,int128 --repeats 5 --db "$scratch/a.db" --output "$scratch/rows" \
    >/dev/null 2>"$scratch/log" || { cat "$scratch/log" >&2 && exit 1; }

# Each type's median over the repeats, so that the best of many rows is no advantage.
awk -F'\t' 'NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i; next }
    { print $c["test"], $c["dtype"], $c["gbytes_per_second"] }' "$scratch/rows" |
    LC_ALL=C sort -k1,2 -k3g | awk -v memory="$memory" -v reference="$reference" '
    ++seen[$1, $2] == 3 && $3 > best[$1] { best[$1] = $3; type[$1] = $2 }
    END {
        split("read write copy", tests)
        for (i = 1; i <= 3; i++) {
            share = best[tests[i]] / best["reference"]
            printf "| membench %s, on %s | at least 90%% of %s | %.0f%% (%.1f against %.1f GB/s, %s) | %s |\n",
                tests[i], memory, reference, 100 * share, best[tests[i]], best["reference"],
                type[tests[i]], (share >= 0.9 ? "met" : "**missed**")
        }
    }'

for labels in 10 100000; do
    nanoseconds=$("$build/bin/accsplit-ktimer-bench" "$labels")
    awk -v labels="$labels" -v x="$nanoseconds" 'BEGIN {
        printf "| Kokkos connector, per kernel beyond an empty one, %d labels | at most 100 ns | %.0f ns | %s |\n",
            labels, x, (x <= 100 ? "met" : "**missed**") }'
done
