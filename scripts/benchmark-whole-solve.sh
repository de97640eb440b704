#!/usr/bin/env bash
# Times the analysis, factorization and solve of an unmodified CHOLMOD program under `accsplit run`,
# against CHOLMOD by itself and against PARDISO.
#
#   MKL=PREFIX scripts/benchmark-whole-solve.sh [PART...]
#
# A part is cube:N, square:N, elastic:N, a matrix in DATA or a Matrix Market file (its pattern is
# used), tiny or growth. MKL is a prefix with lib/libmkl_rt.so, which all solvers then use as their
# BLAS; without it PARDISO is left out. COUNTS lists the numbers of factorizations (default: 1), and
# may have "again" for a second analysis of the same pattern, and "solves" for 1 and 32 right-hand
# sides. Each rival has the best of its settings.
# It runs on the host alone, and benchmark-common.sh has the other settings.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
whole_timer=$build/bin/test.cholmod_whole_timer
unset OMP_NUM_THREADS OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS MKL_NUM_THREADS
cores=$(nproc)
if (($# == 0)); then
    set -- cube:48 square:700 elastic:24
    for name in mdual SiNa wheelset; do
        [[ ! -f $data/matrices/$name.mtx.xz ]] || set -- "$@" $name
    done
fi
[[ -z ${MKL:-} ]] || export LD_PRELOAD=$MKL/lib/libmkl_rt.so
run=("$accsplit" run --only cholmod --profile host --device none)
cholmod=one,limited
[[ -n ${MKL:-} ]] || cholmod+=,blas
pardiso=pardiso0,pardiso1

# measure FILE WHAT [OPTION...]: WHAT is as in whole_timer.c, and the options are for `accsplit run`.
measure() {
    local setting
    way one env OMP_THREAD_LIMIT=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$whole_timer" cholmod "$1" "$2"
    # CHOLMOD starts four threads of its own, which the limit stops, and MKL is to share them.
    way limited env MKL_THREADING_LAYER=GNU OMP_THREAD_LIMIT="$cores" OMP_NUM_THREADS="$cores" \
        "$whole_timer" cholmod "$1" "$2"
    [[ -n ${MKL:-} ]] ||
        way blas env OMP_THREAD_LIMIT=1 OPENBLAS_NUM_THREADS="$cores" "$whole_timer" cholmod "$1" "$2"
    for setting in ${MKL:+${pardiso/,/ }}; do
        way "$setting" "$whole_timer" "$setting" "$1" "$2"
    done
    way accsplit "${run[@]}" "${@:3}" -- "$whole_timer" cholmod "$1" "$2"
    take_turns
}

# The timer prints all its seconds, the analysis's, the first factorization's, and L's entries.
once() {
    measure "$2" 1
    ratio_row "$1: CHOLMOD over accsplit" "$cholmod/1" accsplit/1 1
    over_cholmod+=("$ratio")
    ratio_row "$1: the same for the analysis" "$cholmod/2" accsplit/2
    ratio_row "$1: L's entries over CHOLMOD's" accsplit/4 one/4 '' 1.15
    [[ -n ${MKL:-} ]] || return 0
    ratio_row "$1: PARDISO over accsplit" "$pardiso/1" accsplit/1 1
    over_pardiso+=("$ratio")
    ratio_row "$1: the same for the analysis" "$pardiso/2" accsplit/2
}

# The timer prints the seconds for one right-hand side, and for 32.
solves() {
    local rivals=$cholmod${MKL:+,$pardiso}
    measure "$2" solves
    ratio_row "$1, one solve: the best rival over accsplit" "$rivals/1" accsplit/1 1
    ratio_row "$1, 32 solves: the best rival over accsplit" "$rivals/2" accsplit/2 1.5
    [[ -n ${MKL:-} ]] || return 0
    ratio_row "$1, one solve: CHOLMOD over accsplit" "$cholmod/1" accsplit/1
    ratio_row "$1, 32 solves: CHOLMOD over accsplit" "$cholmod/2" accsplit/2
}

matrix() {
    local name file count
    name=$(matrix_name "$1") file=$(ordered "$1")
    for count in ${COUNTS:-1}; do
        case $count in
        1) once "$name" "$file" ;;
        solves) solves "$name" "$file" ;;
        again)
            way accsplit "${run[@]}" -- "$whole_timer" cholmod "$file" again 1
            take_turns
            ratio_row "$name, a second time: the analysis's share" accsplit/2 accsplit/1 '' 0.1
            ;;
        *)
            measure "$file" "$count" --factorizations "$count"
            ratio_row "$name, $count factorizations: CHOLMOD over accsplit" "$cholmod/1" accsplit/1 1
            ;;
        esac
    done
}

# solve_instructions [COMMAND...]: of 200 whole solves of 27 unknowns, without starting the program.
solve_instructions() {
    local solves totals=()
    for solves in 100 300; do
        quietly env OMP_THREAD_LIMIT=1 OMP_NUM_THREADS=1 LD_PRELOAD= "$@" valgrind --tool=callgrind \
            --callgrind-out-file="$scratch/counts" "$whole_timer" cholmod "$(ordered cube:3)" again $solves >/dev/null
        totals+=("$(awk '/^summary:/ { print $2 }' "$scratch/counts")")
    done
    echo $((totals[1] - totals[0]))
}

tiny() {
    row "27 unknowns, analysed, factored and solved: more instructions" "at most 3%" "%.2f%%" \
        "$(calculate "100 * ($(solve_instructions "${run[@]}" --) / $(solve_instructions) - 1)")" "x <= 3"
}

# A cube of 65 has ten times the unknowns of one of 30.
growth() {
    local side number what=('' time memory) ours
    for side in 30 65; do
        way "metis$side" "$whole_timer" metis "$(ordered cube:$side)" analysis
        way "accsplit$side" "${run[@]}" -- "$whole_timer" cholmod "$(ordered cube:$side)" analysis
    done
    take_turns
    for number in 1 2; do
        ratio_of accsplit65/$number accsplit30/$number
        ours=$ratio
        ratio_of metis65/$number metis30/$number
        row "The analysis's ${what[number]}, at ten times the size" "at most METIS's $ratio ×" "%.1f ×" "$ours" "x <= $ratio"
    done
}

mean_row() {
    (($# < 3)) || row "$1 over accsplit: geometric mean of $(($# - 2))" "at least $2" "%.2f ×" \
        "$(geometric_mean "${@:3}")" "x >= $2"
}

calibrated host
title="The analysis, the first factorization and one solve"
[[ ${COUNTS:-} != solves ]] || title=Solves
heading "$title, on $cores cores"
over_cholmod=() over_pardiso=()
for part; do
    case $part in
    tiny | growth) "$part" ;;
    *) matrix "$part" ;;
    esac
done
mean_row CHOLMOD 1.8 "${over_cholmod[@]}"
mean_row PARDISO 1.5 "${over_pardiso[@]}"
