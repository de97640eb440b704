#!/usr/bin/env bash
# Times SuperLU_DIST's 3-D factorization with and without the adapter.
#
#   scripts/benchmark-superlu.sh [WIDTH | MATRIX.mtx]...
#
# A width is a convection-diffusion problem on a cube (default: 38 and 48, or 64 on a GPU). The
# targets also name PARSEC/SiNa of the SuiteSparse Matrix Collection. A pool works beside one thread,
# and a GPU beside all cores. SHARES are the host's shares that are tried as fixed splits, and
# benchmark-common.sh has the other settings.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
read -ra shares <<<"${SHARES:-0.2 0.35 0.5}"
if [[ $device == pool:* ]]; then
    threads=1
    (($#)) || set -- 38 48
else
    threads=$(nproc)
    (($#)) || set -- 64
fi

# The solver at its best: its own threads do not each start a team in the BLAS.
export OMP_NUM_THREADS=$threads OPENBLAS_NUM_THREADS=1

calibrated node
"$accsplit" export --profile node |
    awk -F, -v OFS=, '$1 ~ /^acc_(gemm|scatter)$/ { $9 *= 1e5 } $1 !~ /^update/' |
    "$accsplit" import - --db "$scratch/useless.db" >/dev/null

error_and_seconds() {
    "$@" | awk '$1 == "error" { print $2, $4 }'
}
export -f error_and_seconds

# solve_ways MATRIX
solve_ways() {
    local share job=("$build/bin/test.superlu3d" "$1") run=("$accsplit" run --device "$device" --profile node --)
    way solver error_and_seconds "${job[@]}"
    way tuned error_and_seconds "${run[@]}" "${job[@]}"
    way useless error_and_seconds "$accsplit" run --device "$device" --db "$scratch/useless.db" -- "${job[@]}"
    for share in 0 1 "${shares[@]}"; do
        way "share:$share" error_and_seconds env FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION="$share" "${run[@]}" "${job[@]}"
    done
    if [[ $device == pool:* ]]; then
        way two-threads error_and_seconds env OMP_NUM_THREADS=2 OMP_PROC_BIND=true "${job[@]}"
    else
        way skipped error_and_seconds env LD_PRELOAD="$build/lib/libtest.superlu3d_skip.so" "${job[@]}"
    fi
}

# largest_error PATTERN: over the ways whose names match.
largest_error() {
    awk -v ways="$1" '$1 ~ ways { e = $3 ~ /^[0-9]/ ? $3 : 1e300; if (e > most) most = e } END { print most + 0 }' "$scratch/runs"
}

for matrix; do
    solve_ways "$matrix"
    take_turns
    name="SuperLU_DIST on $(matrix_name "$matrix")"
    [[ $matrix == *[!0-9]* ]] || name+=³
    without=$(largest_error '^(solver|two-threads)$')
    row "$name: largest error, with and without" "as without" "%.1e, $(printf %.1e "$without")" \
        "$(largest_error '^(tuned|useless|share:)')" "x <= 10 * $without"
    if [[ $device == pool:* ]]; then
        ratio_row "$name: speed-up with \`$device\`, a second core" solver/2 tuned/2 1.7
        ratio_row "$name: speed-up of the solver alone on two threads" solver/2 two-threads/2
    else
        ratio_row "$name: speed-up with $device" solver/2 tuned/2
        ratio_row "$name: time over that with the remaining part skipped" tuned/2 skipped/2 '' 1.5
    fi
    ratio_row "$name: speed-up with the adapter on the host alone" solver/2 share:1/2
    ratio_row "$name: tuned time over that of the best fixed share of the host" tuned/2 \
        "$(printf 'share:%s,' 0 "${shares[@]}")share:1/2" '' 1
    ratio_row "$name: time when nothing pays, over the solver alone" useless/2 solver/2 '' 1.02
done
