#!/usr/bin/env bash
# Octave, CVXOPT or scikit-sparse gets right answers with accsplit's ordering. The argument says which.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
built ORDERINGS || { echo "skipped: the orderings were not built" && exit 77; }
python=${ACCSPLIT_CONDA_SKSPARSE:-}/bin/python
case $1 in
octave) probe=(octave-cli --version) ;;
cvxopt) probe=(/usr/bin/python3 -c 'import cvxopt') ;;
sksparse) probe=("$python" -c 'import sksparse') ;;
esac
"${probe[@]}" >out 2>err || { echo "skipped: $1 is not installed" && exit 77; }

run=(accsplit run --device none --)
case $1 in
octave)
    ok "${run[@]}" octave-cli --norc --no-history "$here/reordered.m"
    has err 'CHOLMOD: took 6 analyses'
    ;;
cvxopt)
    ok /usr/bin/python3 "$here/solve_qp.py" 19 record seen
    ok "${run[@]}" /usr/bin/python3 "$here/solve_qp.py" 19 compare seen
    has err 'CHOLMOD: took 1 analysis'
    ;;
sksparse)
    ok "${run[@]}" "$python" "$SOURCE/tests/programs/poisson.py" sksparse 20
    has err 'CHOLMOD: took 1 analysis'
    ;;
esac
