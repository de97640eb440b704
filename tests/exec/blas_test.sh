#!/usr/bin/env bash
# The executor on each of Debian's builds of OpenBLAS, and on those in ACCSPLIT_CONDA_BLAS.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
lib=$(dirname "$(find "$BUILD"/lib* -name libaccsplit_exec.so | head -n 1)")

# on LIBRARY EXPECTED FLAG...
on() {
    local blas
    blas=$(compgen -G "$1") || { echo "skipped: needs $1" && exit 77; }
    ok cc -D_GNU_SOURCE -rdynamic -I"$SOURCE/include" "${@:3}" "$SOURCE/tests/exec/blas_caller.c" -L"$lib" \
        -laccsplit_exec "$blas" -Wl,-rpath,"$lib:${blas%/*}" -o caller
    ok ./caller
    has out "^$2$"
}

shared='threads 3, offloaded 1, nested 0, counts'
on '/usr/lib/*/openblas-pthread/libopenblas.so.0' "$shared 1 1 2"
on '/usr/lib/*/openblas-openmp/libopenblas.so.0' "$shared [12] [12] [12]"
on '/usr/lib/*/openblas64-openmp/libopenblas64.so.0' "$shared [12] [12] [12]"
on '/usr/lib/*/openblas-serial/libopenblas.so.0' 'threads 1, offloaded 0, nested 0, counts 1 1 1'
on '/usr/lib/*/blis-openmp/libblis.so.4' "$shared 1 1 2" -DBLIS

# OpenBLAS 0.3.23's OpenMP build stops asking OpenMP once it is told, and BLIS 2.0 counts by thread.
prefix=${ACCSPLIT_CONDA_BLAS:-unset}
on "$prefix/lib/libopenblas.so.0" "$shared 1 1 2"
BLIS_NUM_THREADS=2 on "$prefix/lib/libblis.so.4" "$shared 2 2 2" -DBLIS
