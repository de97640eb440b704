#!/usr/bin/env bash
# Times unmodified CHOLMOD programs with and without `accsplit run`.
#
#   scripts/benchmark-cholmod.sh [PART...]
#
# A part is cube:N, square:N, a matrix in DATA or a Matrix Market file (its pattern is used), or
# tiny. CHOLMOD's own time is that of its best thread setting. DEVICE=none leaves the
# accelerator out, and benchmark-common.sh has the other settings.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
unset OMP_NUM_THREADS OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS
cores=$(nproc)
# shellcheck disable=SC2046 # they are words
(($#)) || set -- $(usual_matrices) tiny

# An OpenMP BLAS obeys the limit too, so it cannot have threads while CHOLMOD has none.
threaded=blas-only
[[ $(ldd "$timer" | awk '/blas|lapack/ { print $3 }' | xargs ldd) != *omp.so* ]] || threaded=blas
peers=one,$threaded
# One thread is never the best of many.
[[ $device != cuda* ]] || peers=$threaded,default

# measure SETTING,... COMMAND...
measure() {
    local setting one=(env OMP_THREAD_LIMIT=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1)
    local run=("$accsplit" run --only cholmod)
    for setting in $(tr , '\n' <<<"$1" | sort -u); do
        case $setting in
        one) way one "${one[@]}" "${@:2}" ;;
        # Debian's CHOLMOD starts four threads of its own, which the limit stops.
        blas) way blas env OMP_THREAD_LIMIT="$cores" OMP_NUM_THREADS="$cores" "${@:2}" ;;
        blas-only) way blas-only env OMP_THREAD_LIMIT=1 OPENBLAS_NUM_THREADS="$cores" "${@:2}" ;;
        default) way default "${@:2}" ;;
        host) way host "${run[@]}" --profile host --device none -- "${@:2}" ;;
        host-one) way host-one "${one[@]}" "${run[@]}" --profile host -- "${@:2}" ;;
        none) ;;
        *) way "$device" "${run[@]}" --profile node --device "$device" -- "${@:2}" ;;
        esac
    done
    take_turns
}

memory_row() {
    ratio_of host/5 "$peers/5"
    row "$1: peak memory" "$(calculate "int(1.1264e-3 * $under + 64)") MB" \
        "%.0f MB, against $(calculate "int(1.024e-3 * $under)") MB" "$(calculate "1.024e-3 * $over")" \
        "x <= 1.1264e-3 * $under + 64"
}

# rate_row NAME LEAST_PERCENT
rate_row() {
    local rate
    rate=$(OMP_NUM_THREADS=$cores "$timer" dgemm 4000)
    ratio_of host/4 host/2
    row "$1: share of a large DGEMM's rate" "$2%" "%.0f%% of $(calculate "int($rate / 1e9)") Gflop/s" \
        "$(calculate "100 * $ratio / $rate")" "x >= $2"
}

# The timer prints its first time, its best later one, their sum, the flops and its peak KiB.
matrix() {
    local file name number times=('' first repeated) factorizations=2 least=
    file=$(ordered "$1")
    name=$(matrix_name "$1")
    # A GPU starts once the savings cover that, which can take some factorizations.
    [[ $device != cuda* ]] || factorizations=4
    measure "$peers,host,$device" "$timer" factor "$file" $factorizations
    ratio_of host/4 host/4
    (($(calculate "$over < 3e9"))) || least=1.75
    for number in 1 2; do
        ratio_row "$name, ${times[number]}: CHOLMOD on $cores cores over the host's plan" \
            "$peers/$number" host/$number 0.95
        gains[number]+=" $ratio"
        case $device in
        pool*) ratio_row "$name, ${times[number]}: CHOLMOD on one core over $device on a second" \
            one/$number "$device/$number" "$least" ;;
        cuda*) ratio_row "$name, ${times[number]}: CHOLMOD on $cores cores over $device" \
            "$peers/$number" "$device/$number" $((number == 1 ? 1 : 8)) ;;
        esac
    done
    memory_row "$name"
    [[ $1 != cube:48 ]] || rate_row "$name" 80
    [[ $1 != cube:64 ]] || rate_row "$name" 75
}

tiny() {
    ROUNDS=$((3 * ${ROUNDS:-5})) measure one,host-one "$timer" factor "$(ordered cube:3)" 10000
    ratio_row "10,000 supernodal factorizations of 27 unknowns" one/3 host-one/3 0.97
}

calibrated host
[[ $device == none ]] || calibrated node
gains=()
for part; do
    case $part in
    tiny) tiny ;;
    *) matrix "$part" ;;
    esac
done

times=('' first repeated)
for number in "${!gains[@]}"; do
    read -ra each <<<"${gains[number]}"
    row "The host's plan, ${times[number]}: geometric mean of ${#each[@]}" "at least 1.45" "%.2f ×" \
        "$(geometric_mean "${each[@]}")" "x >= 1.45"
done
