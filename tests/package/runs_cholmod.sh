#!/usr/bin/env bash
# runs_cholmod.sh ACCSPLIT DATABASE PROGRAM
# An installed command, with no profile and an empty environment, calibrates and then takes over the
# factorization of examples/cholmod_poisson.c, which PROGRAM was built from.
set -euo pipefail
output=$(env -i ACCSPLIT_FIRST_USE_SECONDS=0.2 "$1" run --db "$2" --device none -- "$3" 16 1 2>&1) || true
echo "$output"
grep -Eq '^residual: .*e-1[5-7]$' <<<"$output"
grep -Eq '^accsplit: CHOLMOD: took .*1 factorization' <<<"$output"
