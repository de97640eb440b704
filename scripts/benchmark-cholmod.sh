#!/usr/bin/env bash
# Times unmodified CHOLMOD programs with and without `accsplit run`, and prints Markdown rows.
#
#   BUILD=build scripts/benchmark-cholmod.sh [PART...]
#
# A part is cube:N, square:N, a Matrix Market file (its pattern is used), tiny, octave or cvxopt.
# The build must have the tests. Each figure is the best of ROUNDS runs (default: 3), which take
# turns. CHOLMOD's own is its best over the thread settings below.
#
#   DEVICE   pool:1 (the default) or cuda:N
#   DB       a database with the profiles `host` and `node`; else they are calibrated here
#   ORDERED  a folder that keeps the ordered matrices for the next time
set -euo pipefail
shopt -s inherit_errexit
bin=$(cd "${BUILD:-build}" && pwd)/bin
programs=$(cd "$(dirname "$0")/../tests/adapters/cholmod" && pwd)
timer=$bin/test.cholmod_timer
analysis_clock=$(find "$bin/.." -name libtest.analysis_clock.so)
unset OMP_NUM_THREADS OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS
cores=$(nproc)
device=${DEVICE:-pool:1}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ordered=${ORDERED:-$scratch}
db=${DB:-$scratch/profiles.db}
(($#)) || set -- cube:32 cube:48 cube:64 square:700 tiny octave cvxopt

if [[ -z ${DB:-} ]]; then
    "$bin/accsplit" calibrate --db "$db" --profile host --device none >&2
    "$bin/accsplit" calibrate --db "$db" --profile node --device "$device" >&2
fi

# under SETTING COMMAND...
under() {
    local run=("$bin/accsplit" run --db "$db" --only cholmod)
    case $1 in
    one) OMP_THREAD_LIMIT=1 OMP_NUM_THREADS=1 "${@:2}" ;;
    # Debian's CHOLMOD starts four threads of its own, which the limit stops.
    blas) OMP_THREAD_LIMIT=$cores OMP_NUM_THREADS=$cores "${@:2}" ;;
    blas-only) OMP_THREAD_LIMIT=1 OPENBLAS_NUM_THREADS=$cores "${@:2}" ;;
    default) "${@:2}" ;;
    host) "${run[@]}" --profile host --device none -- "${@:2}" ;;
    device) "${run[@]}" --profile node --device "$device" -- "${@:2}" ;;
    tiny) OMP_THREAD_LIMIT=1 OMP_NUM_THREADS=1 "${run[@]}" --profile host -- "${@:2}" ;;
    esac 2>"$scratch/err" || { cat "$scratch/err" >&2 && exit 1; }
}

# An OpenMP BLAS obeys the limit too, so it cannot have threads while CHOLMOD has none.
peers=(one blas)
ldd "$timer" | awk '/blas|lapack/ { print $3 }' | xargs ldd | grep -q omp || peers=(one blas-only)
[[ $device == pool* ]] || peers+=(default)

# measure ROUNDS 'SETTING...' COMMAND...: one line a run, of its setting and its output.
measure() {
    local round setting output
    for ((round = 0; round < $1; round++)); do
        for setting in $2; do
            output=$(under "$setting" "${@:3}")
            echo "$setting $output"
        done
    done >"$scratch/runs"
}

# best COLUMN SETTING...: the least value in the output of those runs.
best() {
    awk -v column=$(($1 + 1)) -v settings=" ${*:2} " 'index(settings, " " $1 " ") &&
        (!seen++ || $column < least) { least = $column } END { print least }' "$scratch/runs"
}

# row FIGURE SLOWER FASTER [LEAST]: the ratio of two times.
row() {
    awk -v figure="$1" -v theirs="$2" -v ours="$3" -v least="${4:-0}" 'BEGIN {
        printf "| %s | %s | %.2f times (%.3g s, against %.3g s) | %s |\n", figure,
            least ? least " times" : "", theirs / ours, ours, theirs,
            !least ? "" : (theirs / ours >= least) ? "met" : "**missed**" }'
}

is() {
    awk "BEGIN { exit !($1) }"
}

# order MATRIX: prints the name of the file that holds it, ordered.
order() {
    local file
    file=$ordered/$(basename "$1" .mtx)
    [[ -f $file ]] || "$timer" prepare "$1" "$file"
    echo "$file"
}

memory_row() {
    awk -v name="$1" -v theirs="$(best 5 "${peers[@]}")" -v ours="$(best 5 host)" 'BEGIN {
        most = 1.1 * theirs + 62500
        printf "| %s: peak memory | %.0f MB | %.0f MB, against %.0f MB | %s |\n", name,
            most * 1.024e-3, ours * 1.024e-3, theirs * 1.024e-3, ours <= most ? "met" : "**missed**" }'
}

rate_row() {
    local rate
    rate=$(under "${peers[1]}" "$timer" dgemm 4000)
    awk -v name="$1" -v rate="$rate" -v flops="$(best 4 host)" -v seconds="$(best 2 host)" 'BEGIN {
        share = flops / seconds / rate
        printf "| %s: share of a large DGEMM'\''s rate | 75%% | %.0f%% of %.0f Gflop/s | %s |\n", name,
            100 * share, rate / 1e9, (share >= 0.75) ? "met" : "**missed**" }'
}

matrix() {
    local file name column times=('' first repeated) least
    file=$(order "$1")
    name=$(basename "$file")
    # A GPU starts once the savings cover that, which can take some factorizations.
    measure "${ROUNDS:-3}" "${peers[*]} host device" "$timer" factor "$file" \
        "$([[ $device == pool* ]] && echo 2 || echo 4)"
    for column in 1 2; do
        row "$name, ${times[column]}: the host's plan, against CHOLMOD on $cores cores" \
            "$(best $column "${peers[@]}")" "$(best $column host)" 0.95
        echo "$column $(best $column "${peers[@]}") $(best $column host)" >>"$scratch/host"
        if [[ $device == pool* ]]; then
            least=$(is "$(best 4 host) >= 3e9" && echo 1.75 || echo 0)
            row "$name, ${times[column]}: with $device on a second core, against CHOLMOD on one" \
                "$(best $column one)" "$(best $column device)" "$least"
        else
            row "$name, ${times[column]}: with $device, against CHOLMOD on $cores cores" \
                "$(best $column "${peers[@]}")" "$(best $column device)" $((column == 1 ? 1 : 5))
        fi
    done
    memory_row "$name"
    [[ $1 != cube:64 ]] || rate_row "$name"
}

tiny() {
    local file
    file=$(order cube:3)
    measure $((5 * ${ROUNDS:-3})) 'one tiny' "$timer" factor "$file" 10000
    row "10,000 supernodal factorizations of 27 unknowns" "$(best 3 one)" "$(best 3 tiny)" 0.97
}

# end_to_end NAME COMMAND...: it prints its seconds.
end_to_end() {
    # shellcheck disable=SC2016 # the inner shell adds to what accsplit preloads
    measure "${ROUNDS:-3}" "${peers[*]} default host" bash -c \
        'set -o pipefail; LD_PRELOAD="$0 ${LD_PRELOAD:-}" "$@" | xargs' "$analysis_clock" "${@:2}"
    local share
    share=$(awk "BEGIN { printf \"%.0f\", 100 * $(best 2 host) / $(best 1 host) }")
    row "$1, of which $share% is the analysis" "$(best 1 "${peers[@]}" default)" "$(best 1 host)" 1
}

for part; do
    case $part in
    tiny) tiny ;;
    octave) end_to_end "Octave's A\\\\b on a cube of 44" octave-cli --norc --no-history "$programs/timed.m" 44 ;;
    cvxopt) end_to_end "A CVXOPT QP on a cube of 32" /usr/bin/python3 "$programs/solve_qp.py" 32 ;;
    *) matrix "$part" ;;
    esac
done

[[ ! -f $scratch/host ]] || awk '{ sum[$1] += log($2 / $3); count[$1]++ } END {
    for (i = 1; i <= 2; i++) {
        mean = exp(sum[i] / count[i])
        printf "| The host'\''s plan, %s: geometric mean of %d | 1.45 times | %.2f times | %s |\n",
            i == 1 ? "first" : "repeated", count[i], mean, (mean >= 1.45) ? "met" : "**missed**"
    } }' "$scratch/host"
