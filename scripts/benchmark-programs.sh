#!/usr/bin/env bash
# Times real programs with and without `accsplit run`.
#
#   scripts/benchmark-programs.sh [PROGRAM...]
#
# The programs are octave, octave-lu, sksparse, cvxopt, eigen, ceres, petsc, freefem and scipy. They
# are Debian's, but for scikit-sparse, which needs a Python that has it in SKSPARSE_PYTHON. Without
# accsplit each has the best of its thread settings. benchmark-common.sh has the other settings.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
programs=$root/tests/programs
unset OMP_NUM_THREADS OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS
cores=$(nproc)
peers=one,limited,blas
((cores <= 4)) || peers+=,default
profile=host
[[ $device != cuda* ]] || profile=node
(($#)) || set -- octave octave-lu sksparse cvxopt eigen ceres petsc freefem

# compare NAME COMMAND...: it prints its solver's seconds, if it has a clock that is fine enough.
compare() {
    way one env OMP_THREAD_LIMIT=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "${@:2}"
    # CHOLMOD starts four threads of its own, which the limit stops.
    way limited env OMP_THREAD_LIMIT="$cores" OMP_NUM_THREADS="$cores" "${@:2}"
    way blas env OMP_THREAD_LIMIT=1 OPENBLAS_NUM_THREADS="$cores" "${@:2}"
    [[ $peers != *default ]] || way default "${@:2}"
    way accsplit "$accsplit" run --profile $profile -- "${@:2}"
    take_turns
    [[ $1 == FreeFem* ]] || ratio_row "$1: the solver" "$peers/1" accsplit/1 1
    ratio_row "$1: the whole program" "$peers/0" accsplit/0 1
}

# compiled NAME FLAG...
compiled() {
    [[ -x $keep/$1 ]] || c++ -std=c++17 -O2 -DNDEBUG -I/usr/include/{eigen3,suitesparse} \
        "$programs/$1.cpp" "${@:2}" -o "$keep/$1"
    echo "$keep/$1"
}

FF_LOADPATH=/usr/lib/freefem++
petsc=$(echo /usr/lib/petscdir/*/*-real/lib/python3/dist-packages)
export FF_LOADPATH
calibrated $profile
heading "Programs at their best thread setting, over the same with accsplit"
octave=(octave-cli --norc --no-history "$programs/backslash.m")
for program; do
    case $program in
    octave) compare "Octave, definite, 44³" "${octave[@]}" 44 ;;
    octave-lu) compare "Octave, unsymmetric, 32³" "${octave[@]}" 32 0.3 ;;
    sksparse) compare "scikit-sparse, 44³" "${SKSPARSE_PYTHON:-python3}" "$programs/poisson.py" sksparse 44 ;;
    cvxopt) compare "CVXOPT, a QP on 28³" /usr/bin/python3 "$root/tests/adapters/cholmod/solve_qp.py" 28 ;;
    eigen) compare "Eigen, 44³" "$(compiled eigen_poisson -lcholmod)" 44 ;;
    ceres) compare "Ceres, 16³ points" "$(compiled ceres_network -lceres -lglog)" 16 ;;
    petsc) compare "PETSc with CHOLMOD, 44³" env PYTHONPATH="$petsc" /usr/bin/python3 "$programs/poisson.py" petsc 44 ;;
    freefem) compare "FreeFem++, 28³" FreeFem++-nw -v 0 "$programs/convection.edp" 28 ;;
    scipy) compare "SciPy, 24³" /usr/bin/python3 "$programs/poisson.py" scipy 24 ;;
    *) echo "There is no program '$program'." >&2 && exit 2 ;;
    esac
done
