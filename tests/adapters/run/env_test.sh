#!/usr/bin/env bash
# accsplit env turns the adapters on without run, and doctor says whether they load.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
ok accsplit env
has err 'warning: without a profile'

# shellcheck disable=SC2016 # every sign that a shell, Tcl or JSON would act on
name='a "b" $(c) `d` [e] \f'\''g'
ok accsplit import "$data/h200.csv" --db other.db --profile "$name"
options=(--db other.db --profile "$name" --device cuda:99 --threads 2 --factorizations 30 --keep-ordering --device-memory 1.5)
ok accsplit env "${options[@]}"
[[ ! -s err ]] || fail "it had something to say"
mv out variables
LD_PRELOAD=libm.so.6 ok sh -uc '. ./variables && env'
has out '^LD_PRELOAD=libm.so.6:/.*/libaccsplit_preload_cholmod.so'
for line in "DB=$(realpath other.db)" "PROFILE=$name" THREADS=2 FACTORIZATIONS=30 KEEP_ORDERING=1 DEVICE_MEMORY=1.5; do
    grep -qxF "ACCSPLIT_$line" out || fail "ACCSPLIT_$line is not set"
done

# The adapters do their work: they ask for the GPU that is not there.
ok cc "$SOURCE/tests/adapters/run/product.c" -lblas -o product
for program in ./product 'test.cholmod_poisson 12 1'; do
    ACCSPLIT_FORCE=1 ok sh -c ". ./variables && $program"
    has err '^accsplit: .*(CUDA|driver|cuda:99)'
    ok sh -c ". ./variables && ACCSPLIT_DEVICE=none $program"
    [[ ! -s err ]] || fail "the adapters were not quiet"
done
has out '^residual: .*e-1[5-7]'

ok accsplit env "${options[@]}" --syntax json
same "$(sqlite3 :memory: "SELECT json_extract(CAST(readfile('out') AS TEXT), '\$.ACCSPLIT_PROFILE')")" "$name"
ok accsplit env --only cholmod --profile "$name" --db other.db --syntax module
same "$(head -n 1 out)" '#%Module'
has out '^append-path LD_PRELOAD "[^:]*/libaccsplit_preload_cholmod.so"$'
# shellcheck disable=SC2016
same "$(tail -n 1 out)" 'setenv ACCSPLIT_PROFILE "a \"b\" \$(c) `d` \[e\] \\f'\''g"'
refuses 1 'cannot find absent.db' accsplit env --db absent.db
ACCSPLIT_FACTORIZATIONS=many refuses 2 "ACCSPLIT_FACTORIZATIONS .* not 'many'" accsplit env

doctor=(doctor --device none --threads 1 --db other.db --format csv)
ok accsplit "${doctor[@]}"
has out '^adapters,ok,.*gemm, cholmod'
# damaged FILE PATTERN: what doctor says of an installation in which that file is empty.
damaged() {
    rm -rf prefix && cp -r "$INSTALLED" prefix
    truncate -s 0 "$(echo prefix/lib*)/$1"
    exits 1 prefix/bin/accsplit "${doctor[@]}" --strict
    has out "^adapters,problem,.*$2"
}
damaged accsplit/libaccsplit_preload_cholmod.so 'the cholmod adapter fails: the dynamic linker does not load'
damaged accsplit/libaccsplit_adapters.so 'module does not load'
damaged libaccsplit.so.0 'cannot load libaccsplit'
