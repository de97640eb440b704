#!/usr/bin/env bash
# Octave gives the same answers and warnings with the adapter.
# shellcheck source=tests/adapters/umfpack/common.sh
source "$SOURCE/tests/adapters/umfpack/common.sh"
command -v octave-cli >/dev/null || { echo "skipped: Octave is not installed" && exit 77; }

program=(octave-cli --norc --no-history "$here/solve.m")
ok "${program[@]}" record
forced pool:1 "${program[@]}" compare
has err 'UMFPACK: took .* factorizations .* solves'
has err 'to the original: the matrix was not finite'
has err 'to the original: the program kept asking'
