#!/usr/bin/env bash
# Benchmarks membench, on a GPU's memory if DEVICE is one, and the Kokkos connector.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"

device=none memory="the host's memory" reference='a STREAM-style copy'
if [[ ${DEVICE:-} == cuda* ]]; then
    device=$DEVICE memory="the memory of $DEVICE" reference=cudaMemcpy
fi

quietly "$accsplit" membench --device "$device" --chunks 0:1 --modes sequential --pools all \
    --dtypes int32,uint64,int128 --repeats 5 --db "$scratch/a.db" --output "$scratch/rows" >/dev/null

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
    row "Kokkos connector, per kernel beyond an empty one, $labels labels" "at most 100 ns" "%.0f ns" "$nanoseconds" "x <= 100"
done
