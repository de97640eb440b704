#!/usr/bin/env bash
# Times an unmodified UMFPACK program with and without `accsplit run`, on the host alone.
#
#   [MKL=PREFIX] scripts/benchmark-umfpack.sh [PART...]
#
# A part is a problem that the adapter should take: convection:N, helmholtz:N, complex:N, plane:N,
# freefem:N or a Matrix Market file. Or it is the name of a matrix in DATA that it should leave, or
# h200 for a prediction. UMFPACK has the better of one thread and all.
#
# With MKL, a prefix with lib/libmkl_rt.so, all solvers use that BLAS, and a repeated factorization is
# compared with PARDISO's and MUMPS's instead. MUMPS is the system's, or that of the prefix MUMPS.
# benchmark-common.sh has the other settings.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
timer=$build/bin/test.umfpack_timer
mumps_timer=$timer
unset OMP_NUM_THREADS OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS MKL_NUM_THREADS
if (($# == 0)); then
    set -- convection:38 convection:48 helmholtz:38 complex:38 plane:600 freefem:11
    [[ -n ${MKL:-} ]] || set -- "$@" ${data:+bayer10 rajat01 bratu3d cvxqp3_kkt} h200
fi
if [[ -n ${MUMPS:-} ]]; then
    mumps_timer=$scratch/mumps_timer
    cc -O2 -D_GNU_SOURCE -DHAS_MUMPS -I"$root" -I"$MUMPS/include" -I/usr/include/suitesparse \
        "$root/tests/adapters/umfpack/timer.c" -o "$mumps_timer" -L"$MUMPS/lib" "-Wl,-rpath,$MUMPS/lib" \
        -ldmumps_seq -lumfpack -lm
fi
[[ -z ${MKL:-} ]] || export LD_PRELOAD=$MKL/lib/libmkl_rt.so
run=("$accsplit" run --only umfpack --profile host --device none --)

# problem_of PART: the timer's argument.
problem_of() {
    local file
    file=$keep/$(matrix_name "${1/:/}").mtx
    case $1 in
    freefem:*)
        [[ -f $file ]] || FF_LOADPATH=/usr/lib/freefem++ FreeFem++-nw -v 0 \
            "$root/tests/adapters/umfpack/elasticity.edp" matrix "${1#*:}" >"$file"
        ;;
    *:*) file=$1 ;;
    *) [[ -f $file ]] || xz -dcf "$(matrix_file "$1")" >"$file" ;;
    esac
    echo "$file"
}

against_umfpack() {
    way one env OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$timer" umfpack "$1" 0
    way all "$timer" umfpack "$1" 0
    way accsplit "${run[@]}" "$timer" umfpack "$1" 0
    take_turns
}

taken() {
    against_umfpack "$2"
    ratio_row "$1: UMFPACK over accsplit" one,all/1 accsplit/1 1
    gains+=("$ratio")
    ratio_row "$1: peak memory over UMFPACK's" accsplit/6 one,all/6 '' 1
}

left() {
    way alone "$timer" umfpack "$2" 0
    way accsplit "${run[@]}" "$timer" umfpack "$2" 0
    take_turns
    ratio_row "$1: accsplit over UMFPACK" accsplit/1 alone/1 '' 1.05
}

repeated() {
    local rivals=pardiso0,pardiso1
    way pardiso0 "$timer" pardiso0 "$2" 2
    way pardiso1 "$timer" pardiso1 "$2" 2
    if [[ $1 != complex* ]]; then
        way mumps "$mumps_timer" mumps "$2" 2
        rivals+=,mumps
    fi
    way accsplit "${run[@]}" "$timer" umfpack "$2" 2
    take_turns
    ratio_row "$1, repeated: the fastest rival over accsplit" $rivals/5 accsplit/5 1
}

h200() {
    local files=("$root/examples/data/h200.csv")
    [[ -z $data ]] || files=("$data"/recordings/h200.{train,assumed-copies}.csv)
    quietly "$accsplit" import --db "$scratch/h200.db" "${files[@]}" >/dev/null
    quietly "$accsplit" plan "$(matrix_file cube:64)" --form lu --db "$scratch/h200.db" --format csv >"$scratch/plan"
    row "64³: predicted for the H200, over its host" "at least 8" "%.1f ×" \
        "$(calculate "$(cell "$scratch/plan" cpu seconds) / $(cell "$scratch/plan" planned seconds)")" "x >= 8"
}

calibrated host
heading "UMFPACK's analysis, factorization and solve, on $(nproc) cores"
gains=()
for part; do
    case $part in
    h200) h200 ;;
    *[:./]*) "$([[ -z ${MKL:-} ]] && echo taken || echo repeated)" "$(matrix_name "$part")" "$(problem_of "$part")" ;;
    *) left "$part" "$(problem_of "$part")" ;;
    esac
done
((${#gains[@]} < 2)) || row "UMFPACK over accsplit: geometric mean of ${#gains[@]}" "at least 2.5" "%.2f ×" \
    "$(geometric_mean "${gains[@]}")" "x >= 2.5"
