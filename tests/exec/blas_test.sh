#!/usr/bin/env bash
# The executor on each of Debian's builds of OpenBLAS.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
lib=$(dirname "$(find "$BUILD" -name libaccsplit_exec.so | head -n 1)")

# on LIBRARY EXPECTED
on() {
    local blas
    blas=$(compgen -G "/usr/lib/*/$1.so.0") || { echo "skipped: needs $1" && exit 77; }
    ok cc -I"$SOURCE/include" "$SOURCE/tests/exec/blas_caller.c" -L"$lib" -laccsplit_exec "$blas" \
        -Wl,-rpath,"$lib:${blas%/*}" -o caller
    ok ./caller
    has out "^$2$"
}

on openblas-pthread/libopenblas 'threads 3, offloaded 1, counts 1 1 2'
on openblas-openmp/libopenblas 'threads 3, offloaded 1, counts [12] [12] [12]'
on openblas64-openmp/libopenblas64 'threads 3, offloaded 1, counts [12] [12] [12]'
on openblas-serial/libopenblas 'threads 1, offloaded 0, counts 1 1 1'
