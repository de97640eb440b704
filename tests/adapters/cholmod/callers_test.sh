#!/usr/bin/env bash
# Octave or CVXOPT gives the same answers with the adapter. The argument says which.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
needs_device pool:1
case $1 in
octave) program=(octave-cli --norc --no-history "$here/solve.m") probe=(octave-cli --version) ;;
cvxopt) program=(/usr/bin/python3 "$here/solve_qp.py" 14) probe=(/usr/bin/python3 -c 'import cvxopt') ;;
esac
"${probe[@]}" >out 2>err || { echo "skipped: $1 is not installed" && exit 77; }

ok "${program[@]}" record seen
with none 0 "${program[@]}" compare seen
spied 'host >= 6 && plans < host'
with pool:1 0.7 "${program[@]}" compare seen
spied 'acc >= 6'
ok accsplit run --device none -- "${program[@]}" compare seen
has err 'CHOLMOD: took'
