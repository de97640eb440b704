#!/usr/bin/env bash
# Under accsplit run, each GEMM call reaches the definition that it would have, with its own integers.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
here=$SOURCE/tests/adapters/run
right='114 115 120 121 126 127'
needs_library openblas64
needs_library gslcblas

module() {
    ok cc -O2 -shared -fPIC -o "$1" "$here/$2" -Wl,--no-as-needed,-rpath,"$PWD" -L. "${@:3}"
}

# agrees EXPECTED COMMAND...: it prints that alone and under every kind of run, with forcing last.
agrees() {
    local way
    for way in env "accsplit run" "accsplit run --observe" "accsplit run --device pool:1 --force 0.5"; do
        # shellcheck disable=SC2086 # the words of a command
        ok $way "${@:2}"
        same "$(paste -sd '|' out)" "$1"
    done
}

for interface in -DFORTRAN -DCBLAS; do
    ok cc -O2 $interface -DINTEGER=long "$here/product.c" -lopenblas64 -o wide
    agrees "$right" ./wide
    has err 'GEMM: [01] calls? on the host'
done
same "$(grep -c '^cpu_gemm,d,,2,3,2,' accsplit-observed.csv)" 2

ok cc -O2 -DCBLAS "$here/product.c" -lgslcblas -o cblas_only
agrees "$right" ./cblas_only
has err 'GEMM: 1 call on the host'
has err 'GEMM: the pool was not used: .*no Fortran interface'

ok cc "$here/loader.c" -ldl -o loader
module libone.so marker.c -DMARK=1
module libtwo.so marker.c -DMARK=2
module one.so product.c -lone
module two.so product.c -ltwo
module narrow.so product.c -lblas
module wide.so product.c -DINTEGER=long -lopenblas64
one='1 100 100 100 100 100'
two='2 100 100 100 100 100'

agrees "$one" ./loader call ./one.so
has err 'GEMM: left 1 call to the original'
has err 'GEMM: .*does not show the width of its integers'
agrees "$right|$one|$two|$right" ./loader local ./one.so local ./two.so local ./narrow.so \
    call ./narrow.so call ./one.so call ./two.so call ./narrow.so
agrees "$right|$right|$right" ./loader local ./narrow.so local ./wide.so \
    call ./narrow.so call ./wide.so call ./narrow.so
# The second module is loaded where the first one was.
agrees "$one|$two|$one" ./loader call ./one.so call ./two.so call ./one.so
# The global scope comes first, but only as it was when the module was bound.
agrees "$two" ./loader global ./libtwo.so call ./one.so
agrees "$one" ./loader local ./one.so global ./libtwo.so call ./one.so
# A library sees the scope of the module that brought it in.
module libinner.so product.c -lone
ok cc -shared -fPIC -x c /dev/null -o outer.so -Wl,--no-as-needed,-rpath,"$PWD" -L. -ltwo -linner
agrees "$two" ./loader call ./outer.so
module tail.so product.c -DTAIL_CALL -ltwo
module indirect.so product.c -DINDIRECT
agrees "$two" ./loader local ./libone.so through ./tail.so call ./indirect.so
# The user's own preloaded library stays in front.
LD_PRELOAD=$PWD/libtwo.so agrees "$two" ./loader call ./one.so
