#!/usr/bin/env bash
# Times SuperLU_DIST's 3-D factorization with and without the adapter, and prints Markdown rows.
#
#   BUILD=build scripts/benchmark-superlu.sh [WIDTH | MATRIX.mtx]...
#
# A width is a convection-diffusion problem on a cube (default: 38 and 48, or 64 on a GPU). The
# targets also name PARSEC/SiNa of the SuiteSparse Matrix Collection. The build must have the tests.
#
#   DEVICE   pool:1 beside one thread (the default), or cuda:N beside THREADS (default: all cores)
#   DB       a database with a profile for that; without one, a calibration of BUDGET seconds is made
#   ROUNDS   how often each way is run, in turn with the others (default: 3); the least time counts
#   SHARES   the host's shares that are tried as fixed splits
set -euo pipefail
build=$(cd "${BUILD:-build}" && pwd)
accsplit=$build/bin/accsplit
device=${DEVICE:-pool:1}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
read -ra shares <<<"${SHARES:-0.2 0.35 0.5}"
ways=(solver host tuned acc "${shares[@]}" useless)
if [[ $device == pool:* ]]; then
    threads=1
    ways+=(two_threads)
    (($#)) || set -- 38 48
else
    threads=${THREADS:-$(nproc)}
    ways+=(skipped)
    (($#)) || set -- 64
fi

# The solver at its best: its own threads do not each start a team in the BLAS.
export OMP_NUM_THREADS=$threads OPENBLAS_NUM_THREADS=1
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_ess_singleton_isolated=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self

db=${DB:-$scratch/node.db}
[[ -n ${DB:-} ]] ||
    "$accsplit" calibrate --db "$db" --budget "${BUDGET:-60}" --device "$device" --threads "$threads" >&2
"$accsplit" export --db "$db" --device "$device" |
    awk -F, -v OFS=, '$1 ~ /^acc_(gemm|scatter)$/ { $9 *= 1e5 } $1 !~ /^update/' |
    "$accsplit" import - --db "$scratch/useless.db" >/dev/null

# solve WAY MATRIX
solve() {
    local job=("$build/bin/test.superlu3d" "$2") run=("$accsplit" run --device "$device" --db "$db" --)
    case $1 in
    solver) "${job[@]}" ;;
    two_threads) OMP_NUM_THREADS=2 OMP_PROC_BIND=true "${job[@]}" ;;
    skipped) LD_PRELOAD=$build/lib/libtest.superlu3d_skip.so "${job[@]}" ;;
    useless) "$accsplit" run --device "$device" --db "$scratch/useless.db" -- "${job[@]}" ;;
    tuned) "${run[@]}" "${job[@]}" ;;
    host) FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=1 "${run[@]}" "${job[@]}" ;;
    acc) FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=0 "${run[@]}" "${job[@]}" ;;
    *) FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=$1 "${run[@]}" "${job[@]}" ;;
    esac
}

# Reads lines of a way, its error and its seconds.
print_rows() {
    awk -v name="$1" -v device="$device" '
        function row(figure, target, measured, met) {
            printf "| SuperLU_DIST on %s: %s | %s | %s | %s |\n", name, figure, target, measured,
                target == "" ? "" : met ? "met" : "**missed**"
        }
        function noise(way) { return most[way] / least[way] - 1 }
        {
            if (!($1 in least) || $3 < least[$1]) least[$1] = $3
            if ($3 > most[$1]) most[$1] = $3
            side = $1 ~ /^(solver|two_threads)$/ ? "without" : $1 == "skipped" ? "wrong" : "with"
            if ($2 !~ /^[0-9]/) error[side] = 1e300
            if ($2 > error[side]) error[side] = $2
        }
        END {
            solver = least["solver"]; tuned = least["tuned"]
            for (way in least) if (way ~ /^[0-9.]+$/ && (!fixed || least[way] < least[fixed])) fixed = way
            row("largest error, with and without", "as without", sprintf("%.1e, %.1e", error["with"],
                error["without"]), error["with"] <= 10 * error["without"])
            gain = sprintf("%.2f × (%.3g s against %.3g s)", solver / tuned, tuned, solver)
            if ("skipped" in least) {
                row("speed-up with " device, "", gain)
                row("time over that with the remaining part skipped", "1.5 ×",
                    sprintf("%.2f ×", tuned / least["skipped"]), tuned <= 1.5 * least["skipped"])
            } else {
                row("speed-up with `" device "`, a second core", "1.7 ×", gain, solver >= 1.7 * tuned)
                row("speed-up of the solver alone on two threads", "", sprintf("%.2f ×", solver / least["two_threads"]))
            }
            row("speed-up with the adapter on the host alone", "",
                sprintf("%.2f × (%.3g s)", solver / least["host"], least["host"]))
            best = least["host"] < least["acc"] ? "host" : "acc"
            if (least[fixed] < least[best]) best = fixed
            spread = (noise("tuned") + noise(best)) / 2
            row("tuned time over all host, all accelerator and the best fixed share (" fixed ")",
                sprintf("1, within the noise of %.0f%%", 100 * spread), sprintf("%.2f, %.2f, %.2f",
                tuned / least["host"], tuned / least["acc"], tuned / least[fixed]), tuned <= least[best] * (1 + spread))
            row("time when nothing pays, over the solver alone", "1.02 ×",
                sprintf("%.2f ×", least["useless"] / solver), least["useless"] <= 1.02 * solver)
        }'
}

for matrix; do
    for ((round = 0; round < ${ROUNDS:-3}; round++)); do
        # A run is faster after one that freed as much memory as it needs, so the order varies.
        for way in $(shuf -e "${ways[@]}"); do
            solve "$way" "$matrix" >"$scratch/out" 2>"$scratch/err" || { cat "$scratch/err" >&2 && exit 1; }
            awk -v way="$way" '$1 == "error" { print way, $2, $4 }' "$scratch/out"
        done
    done >"$scratch/times"
    name=$(basename "$matrix" .mtx)
    [[ $matrix == *[!0-9]* ]] || name+=³
    print_rows "$name" <"$scratch/times"
done
