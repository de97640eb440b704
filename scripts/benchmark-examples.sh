#!/usr/bin/env bash
# Times the CHOLMOD and UMFPACK examples with and without `accsplit run`, and prints one short table.
#
#   scripts/benchmark-examples.sh [CHOLESKY_SIDE [LU_SIDE]]     of their cubes (default: 44 and 36)
#
# `accsplit run` finds the profile and the device as it does for any program. benchmark-common.sh has
# the other settings.
database=${ACCSPLIT_DB:-}
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
ACCSPLIT_DB=$database
unset OMP_NUM_THREADS OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS
cores=$(nproc)

factorization_seconds() {
    "$@" | awk '$1 == "factorization" { print $3 }'
}
export -f factorization_seconds

# gain_row NAME NUMBER
gain_row() {
    ratio_of "one,all,blas/$2" "accsplit/$2"
    printf '%-46s %7.2f s %11.2f s %7.2f × (%.2f to %.2f)\n' "$1" "$over" "$under" "$ratio" "$low" "$high"
}

# measure NAME EXAMPLE SIDE LIBRARY...: a build with the tests has the example already.
measure() {
    local program=$build/bin/test.$2
    if [[ ! -x $program ]]; then
        program=$scratch/$2
        cc -O2 "$root/examples/$2.c" -I/usr/include/suitesparse "${@:4}" -o "$program"
    fi
    way one factorization_seconds env OMP_THREAD_LIMIT=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$program" "$3" 1
    # Without the limit, CHOLMOD starts four threads whatever the cores.
    way all factorization_seconds env OMP_THREAD_LIMIT="$cores" "$program" "$3" 1
    way blas factorization_seconds env OMP_THREAD_LIMIT=1 OPENBLAS_NUM_THREADS="$cores" "$program" "$3" 1
    way accsplit factorization_seconds "$accsplit" run -- "$program" "$3" 1
    take_turns
    gain_row "$1, cube of $3: factorization" 1
    gain_row "  the whole program" 0
}

printf '%-46s %9s %13s   %s\n' '' 'by itself' 'with accsplit' 'gain (its range)'
measure 'Cholesky (CHOLMOD)' cholmod_poisson "${1:-44}" -lcholmod
measure 'LU (UMFPACK)' umfpack_convection "${2:-36}" -lumfpack -lm
echo "Medians over the rounds (${ROUNDS:-5}). By itself, a program has the best of its thread settings."
