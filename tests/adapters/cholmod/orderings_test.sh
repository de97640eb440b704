#!/usr/bin/env bash
# The adapter's analysis against the original's. The argument is linked, debian or conda.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
built ORDERINGS || { echo "skipped: the orderings were not built" && exit 77; }

if [[ $1 == linked ]]; then
    export ACCSPLIT_DEVICE=none
    ok test.cholmod_orderings_linked taken
    ok test.cholmod_orderings_linked aside
    ACCSPLIT_KEEP_ORDERING=1 ok test.cholmod_orderings_linked kept
    ACCSPLIT_PROFILE=absent ok test.cholmod_orderings_linked kept
    exit
fi

programs=(test.cholmod_orderings_wide)
if [[ $1 == conda ]]; then
    prefix=${ACCSPLIT_CONDA_SUITESPARSE:-}
    [[ -n $prefix ]] || { echo "skipped: ACCSPLIT_CONDA_SUITESPARSE is not set" && exit 77; }
    build=("$CC" -D_GNU_SOURCE -I"$SOURCE" -I"$prefix/include/suitesparse" -L"$prefix/lib" "-Wl,-rpath,$prefix/lib"
        "$here"/{orderings,transcript}.c -lcholmod -lm -ldl)
    ok "${build[@]}" -o narrow
    ok "${build[@]}" -DWIDE -o wide
    programs=(./narrow ./wide)
fi

for program in "${programs[@]}"; do
    ok accsplit run --device none -- "$program" taken
    has err 'CHOLMOD: took 33 analyses'
    ok accsplit run --device none -- "$program" aside
    lacks err 'took.*analys'
    has err 'left 4 analyses to the original: the program chooses the ordering'
done
ok accsplit run --device none --keep-ordering -- "$program" kept
ok accsplit run --observe -- "$program" kept
