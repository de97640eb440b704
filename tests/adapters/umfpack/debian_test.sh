#!/usr/bin/env bash
# The system's UMFPACK under `accsplit run`, on the host alone and with the device in the argument.
# shellcheck source=tests/adapters/umfpack/common.sh
source "$SOURCE/tests/adapters/umfpack/common.sh"

for variant in dl zi; do
    forced "$1" "test.umfpack_$variant" "${groups[@]}"
    has err 'UMFPACK: took .* analyses .* factorizations .* solves'
    has err 'UMFPACK: .* factorizations used the'
    has err 'to the original: the matrix was nearly singular'
done
for variant in di zl; do
    on_host "test.umfpack_$variant" "${groups[@]}"
done
