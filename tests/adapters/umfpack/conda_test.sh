#!/usr/bin/env bash
# The same cases on UMFPACK 6, whose prefix is in ACCSPLIT_CONDA_SUITESPARSE.
# shellcheck source=tests/adapters/umfpack/common.sh
source "$SOURCE/tests/adapters/umfpack/common.sh"
prefix=${ACCSPLIT_CONDA_SUITESPARSE:-}
[[ -n $prefix ]] || { echo "skipped: ACCSPLIT_CONDA_SUITESPARSE is not set" && exit 77; }

for variant in '' -DIS_WIDE -DIS_COMPLEX '-DIS_COMPLEX -DIS_WIDE'; do
    # shellcheck disable=SC2086 # it is a list
    ok "$CC" -D_GNU_SOURCE $variant -I"$SOURCE" -I"$prefix/include/suitesparse" "$here"/{cases,systems}.c \
        -L"$prefix/lib" "-Wl,-rpath,$prefix/lib" -lumfpack -lm -pthread -o cases
    on_host ./cases "${groups[@]}"
done
forced pool:1 ./cases answers
has err 'UMFPACK: took'
