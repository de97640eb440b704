#!/usr/bin/env bash
# Runs the benchmarks, and prints the tables of docs/figures.md. Run nothing beside it.
#
#   scripts/benchmarks.sh [SECTION...]     of: library recordings kernels accuracy regret
#                                          tracker drift executor plans solvers scale instruments
#
# The scripts benchmark-*.sh make the other figures, and benchmark-common.sh has their shared settings.
#
# REPLAY    seconds for each replay (default: 15)
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
export ACCSPLIT_PROFILE=node

# Those of the named traces that DATA has, or else the shipped one.
traces() {
    local found=0 name
    for name; do
        [[ -n $data && -f $data/traces/$name.trace ]] && echo "$data/traces/$name.trace" && found=1
    done
    ((found)) || echo "$root/examples/data/bcsstk33.trace"
}

section_library() {
    calibrated node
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
    calibrated node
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
    calibrated node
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

# One CPU has half its speed from after the calibration to the end of a replay. On two cores, that is
# the host's or the pool's. It takes the right to real-time priority.
section_tracker() {
    calibrated node
    local cpu mode result loop cpus
    chrt -f 1 true || return 0
    cpus=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    heading "Regret on poisson32 while one CPU has half its speed, with $device"
    for cpu in "${cpus%%[-,]*}" "${cpus##*[-,]}"; do
        for mode in resident roundtrip; do
            timeout "$(calculate "10 + 4 * ${REPLAY:-15}")" chrt -f 1 taskset -c "$cpu" "$bench" halve &
            loop=$!
            replay "$(traces poisson32)" "$mode" 1x1 --policy tuned,tracked,oracle
            kill "$loop"
            wait "$loop" || true
            row "CPU $cpu, $mode: tracked ($(calculate "int(100 * $(cell "$result" tuned regret) + 0.5)")% without the tracker)" \
                "at most 5%" "%.1f%%" "$(calculate "100 * $(cell "$result" tracked regret)")" "x <= 5"
        done
    done
}

each_sides_seconds() {
    local rows
    rows=$("$@" --policy cpu,acc --format csv)
    cell - cpu seconds <<<"$rows"
    cell - acc seconds <<<"$rows"
}
export -f each_sides_seconds cell

# No model is in these figures: they show how closely any prediction could follow this node.
section_drift() {
    calibrated node
    local trace mode
    trace=$(traces poisson32)
    printf '\n### The same replay of %s ten times over, with %s\n\n' "$(basename "$trace" .trace)" "$device"
    printf '| Mode | All host | All accelerator | Their ratio |\n|---|---|---|---|\n'
    for mode in resident roundtrip; do
        way $mode each_sides_seconds "$accsplit" replay "$trace" --mode $mode --budget 5
    done
    ROUNDS=10 take_turns
    for mode in resident roundtrip; do
        awk -v mode=$mode '$1 == mode {
                $5 = $3 / $4
                for (i = 3; i <= 5; i++) { if (!low[i] || $i < low[i]) low[i] = $i; if ($i > high[i]) high[i] = $i }
            } END { printf "| %s | %.2f to %.2f s | %.2f to %.2f s | %.2f to %.2f |\n", mode, low[3], high[3], low[4], high[4], low[5], high[5] }' \
            "$scratch/runs"
    done
}

solver_seconds() {
    "$@" | awk '$1 == "residual" { print $4 }'
}

# on_one_core WORDS COMMAND...: the processor times of COMMAND, and of it without its first WORDS.
# They run at once on the same core, whose changes of speed then meet both alike.
on_one_core() {
    local core first second TIMEFORMAT='%3U + %3S'
    core=$(taskset -cp $$ | sed 's/.*[ ,-]//')
    exec 3< <({ time taskset -c "$core" "${@:2}" >/dev/null 2>&1; } 2>&1)
    second=$({ time taskset -c "$core" "${@:2+$1}" >/dev/null 2>&1; } 2>&1)
    wait $!
    read -r first <&3
    calculate "$first"
    calculate "$second"
}
export -f solver_seconds on_one_core calculate

section_solvers() {
    calibrated node
    heading "Unmodified solvers, with $device"
    # The same profile with an accelerator so slow that no call pays.
    "$accsplit" export | awk -F, -v OFS=, '$1 == "acc_gemm" { $9 *= 1e5 } 1' |
        "$accsplit" import - --db "$scratch/slow.db" >/dev/null
    local name side solver nvblas unpaid=("$accsplit" run --db "$scratch/slow.db" --)
    [[ $device != pool* ]] || local -x OMP_NUM_THREADS=1
    while read -r name side; do
        solver=("$build/bin/test.${name,,}_poisson" "$side")
        [[ -x ${solver[0]} ]] || continue
        name="$name, $side³"
        way unpaid on_one_core ${#unpaid[@]} "${unpaid[@]}" "${solver[@]}"
        OMP_NUM_THREADS=1 take_turns
        ratio_row "$name: time when nothing pays, over the solver alone" unpaid/1 unpaid/2 '' 1.02
        way alone solver_seconds "${solver[@]}"
        way shared solver_seconds "$accsplit" run -- "${solver[@]}"
        if [[ $device == cuda* ]]; then
            nvblas=$(find -L "${CUDA_HOME:-/usr/local/cuda}/lib64" -name 'libnvblas.so*' -print -quit)
            printf 'NVBLAS_CPU_BLAS_LIB %s\nNVBLAS_GPU_LIST %s\nNVBLAS_LOGFILE /dev/null\n' \
                "$(ldd "${solver[0]}" | awk '/blas/ && !seen++ { print $3 }')" "${device#cuda:}" >"$scratch/nvblas.conf"
            way nvblas solver_seconds env LD_PRELOAD="${nvblas:?NVBLAS was not found}" \
                NVBLAS_CONFIG_FILE="$scratch/nvblas.conf" "${solver[@]}"
        fi
        take_turns
        ratio_row "$name: speed-up over the host's share of the cores alone" alone/1 shared/1 1
        [[ $device != cuda* ]] || ratio_row "$name: speed-up over NVBLAS" nvblas/1 shared/1 1
    done <<<$'MUMPS 44\nSuperLU 36'
}

# Prints the names of the matrices' files.
matrices() {
    local name
    for name in $(usual_matrices); do matrix_file "$name"; done
}

# analyse MATRIX: sets `name`, and `analysis` to a file with its supernodes.
analyse() {
    name=$(matrix_name "$1")
    analysis=$scratch/$name.analysis
    local helper=("$build"/lib*/accsplit/accsplit-analyse)
    [[ -f $analysis ]] || "${helper[0]}" cholesky "$1" "$name" "$analysis" /dev/null
}

# Its whole time, that of its updates, and their predicted time.
example_seconds() {
    "$@" | awk 'NR > 2 { print $2 }'
}
export -f example_seconds

example_rows() {
    local size=44
    [[ $device != pool* ]] || local -x OMP_NUM_THREADS=1
    way alone example_seconds "$build/bin/test.block_lu" $size none
    way shared example_seconds "$build/bin/test.block_lu" $size "$device"
    take_turns
    ratio_row "the block LU example on $size³: speed-up over its host-only run" alone/1 shared/1 1.6
    ratio_row "the same: its updates' predicted time over their measured one" shared/3 shared/2 0.85 1.15
}

section_executor() {
    calibrated node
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
    calibrated node
    local file name analysis analyses=()
    printf '\n### Plans, run with %s\n\n' "$device"
    echo "| Matrix | Gflop | \`planned\` | Against the best other policy | Against \`cpu\` | Predicted over measured | Over the bound | With memory for a quarter of L, against \`cpu\` | Planning over analysis |"
    echo "|---|---|---|---|---|---|---|---|---|"
    while read -r file; do
        analyse "$file"
        analyses+=("$name" "$analysis")
        local run=("$accsplit" plan "$file" --run --rounds "${ROUNDS:-5}" --format csv) result=$keep/$name-plan.csv
        quietly "${run[@]}" >"$result"
        quietly "${run[@]}" --policy planned,cpu \
            --device-memory "$(calculate "$(cell "$result" planned factor_bytes) / 4e9")" >"$scratch/quarter.csv"
        awk -v name="$name" -f "$root/scripts/measured-plans.awk" "$result" "$scratch/quarter.csv"
    done < <(matrices)
    [[ $device == pool* ]] || return 0
    printf '\n### Plans, simulated\n\n'
    "$build/bin/test.plan_benchmark" "${analyses[@]}" | awk -f "$root/scripts/simulated-plans.awk"
}

peak_kibibytes() {
    command time -f %M "$@" 2>&1 >/dev/null | tail -n 1
}
export -f peak_kibibytes

section_scale() {
    heading "Large inputs"
    local trace
    trace=$(traces poisson64)
    "$accsplit" import --db "$scratch/scale.db" "$root/examples/data/h200.csv" >/dev/null
    for _ in {1..10}; do cat "$trace"; done >"$scratch/ten.trace"
    way once peak_kibibytes "$accsplit" partition --db "$scratch/scale.db" "$trace"
    way ten peak_kibibytes "$accsplit" partition --db "$scratch/scale.db" "$scratch/ten.trace"
    take_turns
    ratio_row "\`partition\` of $(basename "$trace" .trace) ten times over: time" ten/0 once/0 '' 12
    ratio_row "the same: memory" ten/1 once/1 '' 12
    calibrated node
    BUILD=$build KEEP=$keep quietly "$root/scripts/benchmark-merge.sh"
}

section_instruments() {
    heading "Instruments"
    BUILD=$build DEVICE=$device "$root/scripts/benchmark-instruments.sh"
}

(($#)) || set -- library recordings kernels accuracy regret tracker drift executor plans solvers scale instruments
for section; do
    "section_$section"
done
