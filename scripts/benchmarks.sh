#!/usr/bin/env bash
# Runs the benchmarks, and prints the tables of docs/figures.md. Run nothing beside it.
#
#   scripts/benchmarks.sh [SECTION...]     of: library recordings kernels accuracy regret
#                                          drift executor plans solvers scale instruments
#
# benchmark-cholmod.sh and benchmark-superlu.sh time those two solvers.
#
# BUILD     the build folder (default: build)
# DATA      a folder with traces/*.trace, matrices/*.mtx.xz and recordings/*.csv
#           (default: only the shipped trace, and grids)
# GRIDS     the grids to plan (default: 32x32x32 48x48x48 64x64x64 700x700x1)
# DEVICE    cuda:N or pool:N (default: pool:1)
# CALIBRATE seconds to calibrate (default: 60)
# REPLAY    seconds for each replay (default: 15)
# TURNS     runs of each solver (default: 8)
# KEEP      a folder to keep the profile and the raw results in; a profile there is used again
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
build=${BUILD:-$root/build}
data=${DATA:-}
device=${DEVICE:-pool:1}
accsplit=$build/bin/accsplit
bench=$build/bin/accsplit-bench
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
keep=${KEEP:-$scratch}
mkdir -p "$keep"
export ACCSPLIT_DB=$keep/benchmarks.db ACCSPLIT_PROFILE=node

heading() {
    printf '\n### %s\n\n| Figure | Target | Measured | |\n|---|---|---|---|\n' "$1"
}

# row FIGURE TARGET FORMAT VALUE CONDITION, where the awk CONDITION tests x.
row() {
    awk -v figure="$1" -v target="$2" -v format="$3" -v x="$4" "BEGIN {
        printf \"| %s | %s | \" format \" | %s |\\n\", figure, target, x, ($5) ? \"met\" : \"**missed**\" }"
}

# cell FILE ROW COLUMN
cell() {
    awk -F, -v row="$2" -v name="$3" \
        'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) c = i } $1 == row { print $c }' "$1"
}

calculate() {
    awk "BEGIN { print $1 }"
}

quietly() {
    "$@" 2>"$scratch/log" || { cat "$scratch/log" >&2 && return 1; }
}

calibrate_once() {
    "$accsplit" show >/dev/null 2>&1 ||
        quietly "$accsplit" calibrate --device "$device" --budget "${CALIBRATE:-60}" >"$keep/calibrate.txt"
}

# Those of the named traces that DATA has, or else the shipped one.
traces() {
    local found=0 name
    for name; do
        [[ -n $data && -f $data/traces/$name.trace ]] && echo "$data/traces/$name.trace" && found=1
    done
    ((found)) || echo "$root/examples/data/bcsstk33.trace"
}

instructions() {
    local calls totals=()
    for calls in 32 288; do
        valgrind --tool=callgrind --callgrind-out-file="$scratch/counts" "$bench" count "$1" "$2" $calls 2>/dev/null
        totals+=("$(awk '/^summary:/ { print $2 }' "$scratch/counts")")
    done
    echo $(((totals[1] - totals[0]) / 256))
}

section_library() {
    calibrate_once
    "$accsplit" import --db "$scratch/h200.db" "$root/examples/data/h200.csv" >/dev/null
    local db name most label
    for db in "$scratch/h200.db" "$ACCSPLIT_DB"; do
        [[ $db == "$ACCSPLIT_DB" ]] && label="this node's profile with $device" || label="the H200 node's profile"
        heading "Speed of the library, with $label"
        ACCSPLIT_DB=$db "$bench" speed
        command -v valgrind >/dev/null || continue
        while read -r name most label; do
            row "instructions, $label" "at most $most" "%d" "$(ACCSPLIT_DB=$db instructions "$name" ours)" "x <= $most"
        done <<<$'estimate 120 one estimate\ntiny 150 too small to offload\nsplit16 4000 16 × 16 blocks\nsplit256 30000 256 × 256 blocks'
    done
    heading "Opening, and the baseline"
    "$accsplit" export >"$scratch/node.csv"
    env -u ACCSPLIT_PROFILE "$bench" opening "$scratch/node.csv" "$scratch/many.db"
    rm "$scratch/many.db"
    command -v valgrind >/dev/null || return 0
    while read -r name most label; do
        row "the baseline's instructions, $label" "within 20% of upstream's $most" "%d" \
            "$(instructions "$name" baseline)" "x >= 0.8 * $most && x <= 1.2 * $most"
    done <<<$'estimate 441 one estimate\nsplit2 3065 2 × 2 blocks\nsplit16 29082 16 × 16 blocks\nsplit256 1185912 256 × 256 blocks'
}

section_recordings() {
    local folder=$data/recordings test train kernel
    [[ -d $folder ]] || return 0
    heading "Accuracy on recordings"
    for test in "$folder"/*.test.csv; do
        train=${test%.test.csv}.train.csv
        if [[ -f $train ]]; then
            kernel=$(grep -v '^#' "$train" | sed -n '2s/,.*//p')
        else # NODE-KERNEL.test.csv goes with NODE.train.csv
            train=${test%-*}.train.csv
            kernel=${test##*-}
        fi
        "$bench" accuracy "${kernel%.test.csv}" "$train" "$test"
    done
    for test in "$folder"/*.splits.csv; do
        heading "Regret on the recorded splits of $(basename "$test" .splits.csv)"
        "$bench" recorded-splits "${test%.splits.csv}.train.csv" "$test" "$data/traces"
    done
}

section_kernels() {
    heading "Kernels, with $device"
    "$bench" kernels "$device"
}

section_accuracy() {
    calibrate_once
    heading "Accuracy on fresh shapes, with $device"
    "$accsplit" validate --budget "${REPLAY:-15}" --format csv >"$keep/validate.csv" 2>"$scratch/log" ||
        tail -n 1 "$scratch/log" >&2
    awk -F, 'function most(a, b) { return a > b ? a : b }
        NR > 1 {
            median = most(1.25 * $5, 0.03); p95 = most(1.25 * $6, 0.1)
            printf "| `%s`: median / p95 error; inside the interval | at most %.1f / %.0f%%; 85 to 95%% | %.1f / %.0f%%; %.0f%% | %s |\n",
                $1, 100 * median, 100 * p95, 100 * $3, 100 * $4, 100 * $8,
                ($3 <= median && $4 <= p95 && $8 >= 0.85 && $8 <= 0.95) ? "met" : "**missed**"
        }' "$keep/validate.csv"
}

# replay TRACE MODE GRID OPTION...; sets `result`.
replay() {
    result=$keep/$(basename "$1" .trace)-$2-$3${4:+-short}.csv
    local policies=tuned,cpu,acc,superlu,threshold,fixed:0.1,fixed:0.3,fixed:0.4,fixed:0.5,fixed:0.6,fixed:0.8,oracle
    quietly "$accsplit" replay "$1" --mode "$2" --grid "$3" --budget "${REPLAY:-15}" --format csv \
        --policy "$policies" "${@:4}" >"$result"
}

section_regret() {
    calibrate_once
    local trace mode grid result name
    printf '\n### Regret, with %s\n\n' "$device"
    echo "| Trace, mode, grid | Regret | Noise floor | Against the best rival | Prediction | Sampling error | |"
    echo "|---|---|---|---|---|---|---|"
    while read -r trace; do
        for mode in resident roundtrip; do
            for grid in 1x1 2x2 1x4; do
                replay "$trace" "$mode" "$grid"
                awk -v run="$(basename "$trace" .trace), $mode, $grid" -f "$root/scripts/regret.awk" "$result"
            done
        done
    done < <(traces poisson32 poisson64 mdual SiNa bratu3d)

    heading "Against the host alone, in resident mode, with $device"
    while read -r trace; do
        name=$(basename "$trace" .trace)
        replay "$trace" resident 1x1 --policy tuned,cpu
        local tuned cpu
        tuned=$(cell "$result" tuned seconds) cpu=$(cell "$result" cpu seconds)
        case $name in
        rajat01 | mhd1280b)
            row "$name: tuned, with deciding" "at most 2% slower" "%+.1f%%" "$(calculate "100 * ($tuned / $cpu - 1)")" "x <= 2"
            continue
            ;;
        poisson64) row "$name: tuned" "1.7 × as fast" "%.2f ×" "$(calculate "$cpu / $tuned")" "x >= 1.7" ;;
        esac
        row "$name: all deciding" "under 0.5% of the host's time" "%.2f%%" \
            "$(calculate "100 * $(cell "$result" tuned deciding_seconds) / $cpu")" "x < 0.5"
    done < <(traces poisson64 mdual SiNa bratu3d poisson32 vibrobox bcsstk33 rajat01 mhd1280b)
}

# No model is in these figures: they show how closely any prediction could follow this node.
section_drift() {
    calibrate_once
    local trace mode result
    trace=$(traces poisson32)
    printf '\n### The same replay of %s ten times over, with %s\n\n' "$(basename "$trace" .trace)" "$device"
    printf '| Mode | All host | All accelerator | Their ratio |\n|---|---|---|---|\n'
    for mode in resident roundtrip; do
        for _ in {1..10}; do
            replay "$trace" "$mode" 1x1 --policy cpu,acc --budget 5
            echo "$(cell "$result" cpu seconds) $(cell "$result" acc seconds)"
        done | awk -v mode="$mode" '{
                $3 = $1 / $2
                for (i = 1; i <= 3; i++) { if (NR == 1 || $i < low[i]) low[i] = $i; if ($i > high[i]) high[i] = $i }
            } END { printf "| %s | %.2f to %.2f s | %.2f to %.2f s | %.2f to %.2f |\n", mode, low[1], high[1], low[2], high[2], low[3], high[3] }'
    done
}

median() {
    sort -g | awk '{ values[NR] = $1 } END { print (values[int((NR + 1) / 2)] + values[int(NR / 2) + 1]) / 2 }'
}

solver_seconds() {
    quietly "$@" | awk '$1 == "residual" { print $4 }'
}

# in_turn A B: the ratio of two solvers' own times. A and B name arrays, and take turns to go first.
in_turn() {
    local -n a=$1 b=$2
    local first second
    ((turn % 2)) || first=$(solver_seconds "${a[@]}")
    second=$(solver_seconds "${b[@]}")
    ((turn % 2 == 0)) || first=$(solver_seconds "${a[@]}")
    calculate "$first / $second"
}

# on_one_core A B: the ratio of their processor times when they run at once on the same core, whose
# changes of speed then meet both alike.
on_one_core() {
    local -n a=$1 b=$2
    local core TIMEFORMAT='(%3U + %3S)'
    core=$(taskset -cp $$ | sed 's/.*[ ,-]//')
    (time taskset -c "$core" "${a[@]}" >/dev/null 2>&1) 2>"$scratch/first" &
    (time taskset -c "$core" "${b[@]}" >/dev/null 2>&1) 2>"$scratch/second" || return
    wait $! || return
    calculate "$(<"$scratch/first") / $(<"$scratch/second")"
}

# ratio_of METHOD A B: the median over the turns.
ratio_of() {
    local turn
    for ((turn = 0; turn < ${TURNS:-8}; turn++)); do "$@" || return; done | median
}

# shellcheck disable=SC2034 # the arrays are passed by name
section_solvers() {
    calibrate_once
    heading "Unmodified solvers, with $device"
    # The same profile with an accelerator so slow that no call pays.
    "$accsplit" export | awk -F, -v OFS=, '$1 == "acc_gemm" { $9 *= 1e5 } 1' |
        "$accsplit" import - --db "$scratch/slow.db" >/dev/null
    local name side solver unpaid shimmed nvblas ratio
    export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self
    while read -r name side; do
        solver=("$build/bin/test.${name,,}_poisson" "$side")
        [[ -x ${solver[0]} ]] || continue
        name="$name, $side³"
        unpaid=("$accsplit" run --db "$scratch/slow.db" -- "${solver[@]}")
        shimmed=("$accsplit" run -- "${solver[@]}")
        ratio=$(OMP_NUM_THREADS=1 ratio_of on_one_core unpaid solver)
        row "$name: when nothing pays" "at most 2% slower" "%+.1f%%" "$(calculate "100 * ($ratio - 1)")" "x <= 2"
        if [[ $device == pool* ]]; then
            ratio=$(OMP_NUM_THREADS=1 ratio_of in_turn solver shimmed)
            row "$name: against one core alone" "faster" "%.2f × as fast" "$ratio" "x > 1"
            continue
        fi
        ratio=$(ratio_of in_turn solver shimmed)
        row "$name: against the host alone" "faster" "%.2f × as fast" "$ratio" "x > 1"
        nvblas=$(find -L "${CUDA_HOME:-/usr/local/cuda}/lib64" -name 'libnvblas.so*' | head -n 1)
        printf 'NVBLAS_CPU_BLAS_LIB %s\nNVBLAS_GPU_LIST %s\nNVBLAS_LOGFILE /dev/null\n' \
            "$(ldd "$(dirname "$accsplit")"/../lib*/accsplit/libaccsplit_system_blas.so | awk '/blas/ { print $3; exit }')" "${device#cuda:}" >"$scratch/nvblas.conf"
        solver=(env LD_PRELOAD="${nvblas:?NVBLAS was not found}" NVBLAS_CONFIG_FILE="$scratch/nvblas.conf" "${solver[@]}")
        ratio=$(ratio_of in_turn solver shimmed)
        row "$name: against NVBLAS" "faster" "%.2f × as fast" "$ratio" "x > 1"
    done <<<$'MUMPS 44\nSuperLU 36'
}

# Prints the names of the matrices' files.
matrices() {
    local name x y z
    for name in ${GRIDS:-32x32x32 48x48x48 64x64x64 700x700x1}; do
        IFS=x read -r x y z <<<"$name"
        [[ -f $scratch/$name.mtx ]] || awk -v x="$x" -v y="$y" -v z="$z" -f "$root/scripts/grid.awk" >"$scratch/$name.mtx"
        echo "$scratch/$name.mtx"
    done
    for name in mdual SiNa bratu3d; do
        [[ ! -f $data/matrices/$name.mtx.xz ]] || echo "$data/matrices/$name.mtx.xz"
    done
}

# analyse MATRIX: sets `name`, and `analysis` to a file with its supernodes.
analyse() {
    name=$(basename "${1%.mtx*}")
    analysis=$scratch/$name.analysis
    local helper=("$build"/lib*/accsplit/accsplit-analyse)
    [[ -f $analysis ]] || "${helper[0]}" cholesky "$1" "$name" "$analysis" /dev/null
}

# The best of several runs that take turns, with one host thread beside a pool.
example_rows() {
    local turn way size=44
    [[ $device == pool* ]] && local -x OMP_NUM_THREADS=1
    for ((turn = 0; turn < ${TURNS:-8}; turn++)); do
        for way in none "$device"; do
            quietly "$build/bin/test.block_lu" $size "$way" | awk -v way="$way" 'NR > 2 { printf "%s ", $2 } END { print way }'
        done
    done | sort -g >"$keep/example.txt"
    local alone shared
    read -ra alone < <(grep ' none$' "$keep/example.txt")
    read -ra shared < <(grep -v ' none$' "$keep/example.txt")
    row "the block LU example on $size³, against its host-only run" "1.6 × as fast" "%.2f ×" "$(calculate "${alone[0]} / ${shared[0]}")" "x >= 1.6"
    row "the same: predicted time of its updates" "within 15%" "%+.0f%%" "$(calculate "100 * (${shared[2]} / ${shared[1]} - 1)")" "x * x <= 225"
}

section_executor() {
    calibrate_once
    heading "The executor, with $device"
    "$bench" submit
    example_rows
    local trace result file name analysis
    while [[ $device == pool* ]] && read -r trace; do
        replay "$trace" resident 1x1 --policy cpu,acc
        row "$(basename "$trace" .trace): one host core against one pool core" "within 5%" "%+.1f%%" \
            "$(calculate "100 * ($(cell "$result" cpu seconds) / $(cell "$result" acc seconds) - 1)")" "x * x <= 25"
    done < <(traces poisson64 mdual)
    while read -r file; do
        analyse "$file"
        "$bench" scatter "$name" "$analysis"
    done < <(matrices)
}

section_plans() {
    calibrate_once
    local file name analysis analyses=()
    printf '\n### Plans, run with %s\n\n' "$device"
    echo "| Matrix | Gflop | \`planned\` | Against the best other policy | Against \`cpu\` | Predicted over measured | Over the bound | With memory for a quarter of L, against \`cpu\` | Planning over analysis |"
    echo "|---|---|---|---|---|---|---|---|---|"
    while read -r file; do
        analyse "$file"
        analyses+=("$name" "$analysis")
        local run=("$accsplit" plan "$file" --run --rounds "${TURNS:-3}" --format csv) result=$keep/$name-plan.csv
        quietly "${run[@]}" >"$result"
        quietly "${run[@]}" --policy planned,cpu \
            --device-memory "$(calculate "$(cell "$result" planned factor_bytes) / 4e9")" >"$scratch/quarter.csv"
        awk -v name="$name" -f "$root/scripts/measured-plans.awk" "$result" "$scratch/quarter.csv"
    done < <(matrices)
    [[ $device == pool* ]] || return 0
    printf '\n### Plans, simulated\n\n'
    "$build/bin/test.plan_benchmark" "${analyses[@]}" | awk -f "$root/scripts/simulated-plans.awk"
}

# cost COMMAND...: the least of five runs' seconds, and the peak memory in kB.
cost() {
    for _ in 1 2 3 4 5; do
        local start=$EPOCHREALTIME
        /usr/bin/time -f %M -o "$scratch/memory" "$@" >/dev/null 2>&1
        echo "$(calculate "$EPOCHREALTIME - $start") $(tail -n 1 "$scratch/memory")"
    done | sort -g | head -n 1
}

section_scale() {
    heading "Large inputs"
    local trace small large
    trace=$(traces poisson64)
    "$accsplit" import --db "$scratch/scale.db" "$root/examples/data/h200.csv" >/dev/null
    for _ in {1..10}; do cat "$trace"; done >"$scratch/ten.trace"
    read -ra small < <(cost "$accsplit" partition --db "$scratch/scale.db" "$trace")
    read -ra large < <(cost "$accsplit" partition --db "$scratch/scale.db" "$scratch/ten.trace")
    row "\`partition\` of $(basename "$trace" .trace) ten times over: time" "at most 12 × as long" "%.1f ×" "$(calculate "${large[0]} / ${small[0]}")" "x <= 12"
    row "the same: memory" "at most 12 × as much" "%.1f ×" "$(calculate "${large[1]} / ${small[1]}")" "x <= 12"
    calibrate_once
    BUILD=$build quietly "$root/scripts/benchmark-merge.sh" "$ACCSPLIT_DB"
}

section_instruments() {
    heading "Instruments"
    BUILD=$build DEVICE=$device "$root/scripts/benchmark-instruments.sh"
}

(($#)) || set -- library recordings kernels accuracy regret drift executor plans solvers scale instruments
for section; do
    "section_$section"
done
