#!/usr/bin/env bash
# When the adapter takes a matrix, and when it stands aside.
# shellcheck source=tests/adapters/umfpack/common.sh
source "$SOURCE/tests/adapters/umfpack/common.sh"

ok accsplit run --device none -- test.umfpack_dl plain
has err 'UMFPACK: took 1 analysis .* 1 factorization .* 1 solve'
ok accsplit run --only cholmod -- test.umfpack_dl plain
lacks err 'UMFPACK: took'
ACCSPLIT_PROFILE=absent ok accsplit run -- test.umfpack_dl plain
lacks err 'UMFPACK: took'
ok accsplit run --observe --only umfpack -- test.umfpack_dl plain
has err 'UMFPACK: .*1 factorization'
lacks err 'UMFPACK: took'

exits 1 accsplit run -- test.umfpack_di answers
has err 'too small to gain'

# A chain of unknowns, in its own order and in one that hides it from the front.
for stride in 1 101; do
    awk -v stride=$stride 'function at(i) { return i * stride % 20000 + 1 } BEGIN {
        print "%%MatrixMarket matrix coordinate real general\n20000 20000 59998\n1 1 4"
        for (i = 1; i < 20000; i++) print at(i), at(i), "4\n" at(i), at(i - 1), "1\n" at(i - 1), at(i), 2 }' >chain.mtx
    ok accsplit run --device none -- test.umfpack_timer umfpack ./chain.mtx 0
    has err 'too little fill to gain'
done

forced pool:1 test.umfpack_di asking
has err 'left 2 factorizations to the original: the program kept asking'

PRELOAD=$FAILING_MALLOC on_host test.umfpack_zl answers memory
has out '^[0-9]{2,} allocations failed'

# A release with a function that might be handed one of our objects.
library=$(ldd "$BUILD/bin/test.umfpack_di" | awk '/libumfpack/ { print $3 }')
LC_ALL=C sed 's/umfpack_zl_transpose/umfpack_zl_transform/' "$library" >"${library##*/}"
LD_LIBRARY_PATH=$PWD ok accsplit run -- test.umfpack_di plain
has err 'left alone, because accsplit does not know its umfpack_zl_transform'
lacks err 'UMFPACK: took'
