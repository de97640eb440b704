#!/usr/bin/env bash
# FreeFem++'s default solver is taken over, and gives the same answer.
# shellcheck source=tests/adapters/umfpack/common.sh
source "$SOURCE/tests/adapters/umfpack/common.sh"
command -v FreeFem++-nw >/dev/null || { echo "skipped: FreeFem++ is not installed" && exit 77; }

# Debian's build looks for its plug-ins in another folder than it has them in.
export FF_LOADPATH=/usr/lib/freefem++
for problem in elasticity flow; do
    program=(FreeFem++-nw -v 0 "$here/$problem.edp" 4)
    ok "${program[@]}"
    has out '^size [0-9]'
    mv out expected
    ok accsplit run --device none -- "${program[@]}"
    has err 'UMFPACK: took 1 analysis .* 1 factorization .* 1 solve'
    same "$(<out)" "$(<expected)"
done
