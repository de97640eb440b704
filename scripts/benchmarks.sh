#!/usr/bin/env bash
# Runs the benchmarks, and prints the tables of docs/figures.md. Run nothing beside it.
#
#   scripts/benchmarks.sh [SECTION...]     of: library recordings kernels accuracy regret solvers
#
# BUILD     the build folder (default: build)
# DATA      a folder with traces/*.trace and recordings/*.csv (default: only the shipped trace)
# DEVICE    cuda:N or pool:N (default: pool:1)
# CALIBRATE seconds to calibrate (default: 60)
# REPLAY    seconds for each replay (default: 15)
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
    local calls total=0
    for calls in 64 -32; do
        valgrind --tool=callgrind --callgrind-out-file="$scratch/counts" \
            "$bench" count "$1" "$2" "${calls#-}" 2>/dev/null
        total=$((total + calls / ${calls#-} * $(awk '/^summary:/ { print $2 }' "$scratch/counts")))
    done
    echo $((total / 32))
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
    env -u ACCSPLIT_PROFILE "$bench" opening "$root/examples/data/h200.csv" "$scratch/many.db"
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
            kernel=$(sed -n '2s/,.*//p' "$train")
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
    echo "| Trace, mode, grid | Regret | Noise floor | Against the best rival | Prediction | |"
    echo "|---|---|---|---|---|---|"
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

(($#)) || set -- library recordings kernels accuracy regret
for section; do
    "section_$section"
done
