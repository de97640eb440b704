# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this one
# What the benchmark scripts share. They print Markdown rows, and nothing should run beside them.
#
# BUILD     the build folder, with the tests (default: build)
# DEVICE    cuda:N or pool:N (default: pool:1)
# DATA      a folder with traces/*.trace, matrices/*.mtx.xz and recordings/*.csv
# MATRICES  in place of the usual eight: cube:N, square:N, names in DATA or files
# ROUNDS    how often each way is run, in shuffled turns with the others (default: 5). A ratio is the
#           median over the rounds. Its interval is of at least 90%, or the range of under five rounds
# CALIBRATE seconds for each calibration (default: 60)
# KEEP      a folder for the profiles, the matrices and the raw results; what is there is used again
set -euo pipefail
shopt -s inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(cd "${BUILD:-$root/build}" && pwd)
data=${DATA:-}
device=${DEVICE:-pool:1}
accsplit=$build/bin/accsplit
bench=$build/bin/accsplit-bench
timer=$build/bin/test.cholmod_timer
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
keep=$(realpath -m "${KEEP:-$scratch}")
mkdir -p "$keep"
export ACCSPLIT_DB=$keep/benchmarks.db
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_ess_singleton_isolated=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self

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
    awk "BEGIN { print ($1) }"
}

quietly() {
    "$@" 2>"$scratch/log" || { cat "$scratch/log" >&2 && return 1; }
}

# calibrated host|node: makes that profile, without or with DEVICE, unless it is there.
calibrated() {
    local with=$device
    [[ $1 == node ]] || with=none
    "$accsplit" show --profile "$1" >/dev/null 2>&1 ||
        quietly "$accsplit" calibrate --profile "$1" --device "$with" --budget "${CALIBRATE:-60}" \
            >"$keep/calibrate-$1.txt"
}

# matrix_file MATRIX: the file of cube:N, square:N, a name in DATA/matrices, or a path.
matrix_file() {
    local side=${1#*:} depth=1 file=$keep/${1/:/}.mtx
    case $1 in
    cube:* | square:*)
        [[ $1 == square:* ]] || depth=$side
        [[ -f $file ]] || {
            awk -v x="$side" -v y="$side" -v z="$depth" -f "$root/scripts/grid.awk" >"$scratch/grid"
            mv "$scratch/grid" "$file"
        }
        ;;
    */* | *.*) file=$1 ;;
    *) file=${data:?must be set to find $1}/matrices/$1.mtx.xz ;;
    esac
    echo "$file"
}

matrix_name() {
    basename "${1%.mtx*}" | tr ' ,=' _
}

# The seven matrices of the targets, and wheelset, as far as DATA has them.
usual_matrices() {
    local name
    [[ -z ${MATRICES:-} ]] || { echo "$MATRICES" && return; }
    echo cube:32 cube:48 cube:64 square:700
    for name in mdual SiNa bratu3d wheelset; do
        [[ ! -f $data/matrices/$name.mtx.xz ]] || echo $name
    done
}

# ordered MATRIX: the file that holds its pattern, ordered for the CHOLMOD timer.
ordered() {
    local file source=$1
    file=$keep/$(matrix_name "$1").ordered
    if [[ ! -f $file ]]; then
        if [[ $1 != cube:* && $1 != square:* && $1 != elastic:* ]]; then
            source=$scratch/plain.mtx
            xz -dcf "$(matrix_file "$1")" >"$source"
        fi
        "$timer" prepare "$source" "$scratch/ordered"
        mv "$scratch/ordered" "$file"
    fi
    echo "$file"
}

ways=()

# way NAME COMMAND...: adds a way for take_turns. COMMAND is a program or an exported function.
way() {
    local command=("${@:2}")
    ways+=("$1=${command[*]@Q}")
}

# take_turns: runs the ways that were added, and forgets them.
take_turns() {
    "$bench" turns "${ROUNDS:-5}" "${ways[@]}" | tee -a "$keep/runs.txt" >"$scratch/runs"
    ways=()
}

# ratio_of OVER UNDER: each is NAME/N, the Nth number that this way printed, where 0 is its whole
# time. NAME,NAME/N is the one with the least median. Sets ratio, low, high, and the names and
# medians over_name, over, under_name and under.
ratio_of() {
    local line
    line=$("$bench" ratio "$scratch/runs" "${1%/*}" "${1##*/}" "${2%/*}" "${2##*/}")
    read -r ratio low high over_name over under_name under <<<"$line"
}

# ratio_row FIGURE OVER UNDER [LEAST [MOST]]: the same as a row. An empty limit is none.
ratio_row() {
    ratio_of "$2" "$3"
    awk -v figure="$1" -v least="${4:-}" -v most="${5:-}" -v x="$ratio" -v low="$low" -v high="$high" \
        -v a="$over_name" -v over="$over" -v b="$under_name" -v under="$under" '
        function meets(v) { return (least == "" || v >= least) && (most == "" || v <= most) }
        BEGIN {
            target = most == "" ? "at least " least : least == "" ? "at most " most : least " to " most
            verdict = meets(x) ? "met" : "**missed**"
            if (meets(low) != meets(x) || meets(high) != meets(x)) verdict = verdict ", within the noise"
            if (least most == "") target = verdict = ""
            medians = a == b ? sprintf("%.3g over %.3g", over, under) : sprintf("%s %.3g over %s %.3g", a, over, b, under)
            printf "| %s | %s | %.2f × (%.2f to %.2f; %s) | %s |\n", figure, target, x, low, high, medians, verdict
        }'
}

geometric_mean() {
    printf '%s\n' "$@" | awk '{ sum += log($1) } END { print exp(sum / NR) }'
}

# instructions CASE ours|baseline: of one call in `accsplit-bench count`.
instructions() {
    local calls totals=()
    for calls in 32 288; do
        quietly valgrind --tool=callgrind --callgrind-out-file="$scratch/counts" "$bench" count "$1" "$2" $calls
        totals+=("$(awk '/^summary:/ { print $2 }' "$scratch/counts")")
    done
    echo $(((totals[1] - totals[0]) / 256))
}
