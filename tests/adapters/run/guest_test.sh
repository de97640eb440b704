#!/usr/bin/env bash
# The adapters leave a program its own libraries, its errno and its dlerror, and fit a small stack.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
here=$SOURCE/tests/adapters/run
lib=$(dirname "$(find "$INSTALLED"/lib* -name libaccsplit.so.0)")
poisson=(-I"$CHOLMOD_INCLUDE" "$SOURCE/examples/cholmod_poisson.c")
ok accsplit import "$data/h200.csv"

# around FUNCTION PROGRAM ARGUMENT...
around() {
    ok cc -DAROUND="\"$1\"" -Wl,--wrap="$1" "$here/around.c" "${@:3}" -pthread -ldl -o "$2"
}

kept_errors() {
    has out '^dlerror was kept'
    lacks out 'was lost'
}

# What is preloaded takes its thread-local data out of every thread's stack.
taken=$(readelf -lW "$lib"/accsplit/libaccsplit_preload_*.so | awk '$1 == "TLS" { printf "+%s", $6 }')
((taken > 0 && taken < 1536)) || fail "the adapters take $((taken)) bytes of each stack"

around dgemm_ product "$here/product.c" -lblas
for options in '' --observe '--device pool:1 --force 0.5' '--device cuda:99 --force 1'; do
    # shellcheck disable=SC2086 # the words of a command
    ok accsplit run $options ./product
    has out '^114 115'
    kept_errors
done
around cholmod_l_factorize poisson "${poisson[@]}" -lcholmod
# On some CPUs CHOLMOD by itself overflows this stack, unless OpenBLAS has one thread.
OMP_NUM_THREADS=1 ok accsplit run --observe ./poisson 14 2
has err 'CHOLMOD: timed .*2 factorizations'
kept_errors
for options in '--device pool:1 --force 0.5' '--device cuda:99 --force 1' '--device none'; do
    # shellcheck disable=SC2086
    ok accsplit run $options ./poisson 14 2
    has err 'CHOLMOD: took .*2 factorizations'
    kept_errors
done
for stage in analyze:analysis solve:solve; do
    around "cholmod_l_${stage%:*}" poisson "${poisson[@]}" -lcholmod
    ok accsplit run --threads 2 --device pool:1 --force 0.5 ./poisson 22 1
    has err "CHOLMOD: took .*1 ${stage#*:}"
    kept_errors
done

# A program that links the adapter is served once, with and without run.
around cholmod_l_factorize linked "${poisson[@]}" -L"$lib" -Wl,-rpath,"$lib" -laccsplit_cholmod -lcholmod
ACCSPLIT_DEVICE=cuda:99 ACCSPLIT_FORCE=1 ok ./linked 14 2
has err 'CUDA|driver|cuda:99'
kept_errors
ok accsplit run --device none ./linked 14 2
has err 'CHOLMOD: took .*2 factorizations'
OMP_NUM_THREADS=1 ACCSPLIT_DEVICE=gpu ok ./linked 14 2
same "$(grep -c 'standing aside, because of ACCSPLIT_DEVICE' err)" 1

around accsplit_open split -I"$INSTALLED/include" "$SOURCE/examples/split.c" -L"$lib" -Wl,-rpath,"$lib" -laccsplit
ok ./split
has out '^offload 4 of 4 blocks'

# Until a call is worth taking, a program has only the fronts beside its own libraries.
mapped() {
    awk '$6 ~ /\.so/ { print $6 }' | sort -u
}
ok accsplit run cat /proc/self/maps
comm -13 <(mapped < <(cat /proc/self/maps)) <(mapped <out) >added
only added '/(libaccsplit_preload_[a-z]+\.so|libdl[-.].*)$'
ok nm -D --defined-only "$lib/accsplit/libaccsplit_adapters.so"
only out ' accsplit_(module_join|[a-z_]+_calls)$'
objdump -p "$lib/accsplit/libaccsplit_adapters.so" | grep NEEDED >needed
only needed ' (lib(c|m|dl|pthread)\.so|ld-)'

# The program has an SQLite of its own, and functions by accsplit's names. Calling one would end it.
mkdir own
nm -D --undefined-only "$lib/libaccsplit.so" | grep -o 'sqlite3_.*' >names
printf '%s\n' accsplit_{open,unpack,plan_make,exec_open} >>names
{
    sed '/^sqlite3_libversion$/d; s/.*/void &(void) { __builtin_trap(); }/' names
    echo 'const char *sqlite3_libversion(void) { return "its own"; }'
} | ok cc -shared -fPIC -xc - -Wl,-soname,libsqlite3.so.0 -o own/libsqlite3.so.0
own=(-Lown "-Wl,--no-as-needed,-rpath,$PWD/own" -l:libsqlite3.so.0)
ok cc "${poisson[@]}" -lcholmod "${own[@]}" -o with_own
ok accsplit run --device none ./with_own 14 1
has err 'CHOLMOD: took .*1 factorization'

# A plug-in that is loaded after a factorization was taken gets the SQLite that it came with.
cat >ask.c <<'END'
#include <stdio.h>
const char *sqlite3_libversion(void);
int solve(void) { return puts(sqlite3_libversion()) < 0; }
END
ok cc -shared -fPIC ask.c "${own[@]}" -o ask.so
ok cc -shared -fPIC -Dmain=solve "${poisson[@]}" -lcholmod -o poisson.so
ok accsplit run --device none test.cholmod_plugins ./ask.so ./poisson.so ./ask.so
same "$(grep -c '^its own$' out)" 2
has err 'CHOLMOD: took .*1 factorization'
