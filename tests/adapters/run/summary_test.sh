#!/usr/bin/env bash
# accsplit run says whether it helped, and the true reason when it did not.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
here=$SOURCE/tests/adapters/run
ok cc "$here/product.c" -lblas -o product

ok accsplit run sleep 0.2
only err 'nothing was taken: no call reached an adapter .CHOLMOD, .*GEMM'
lacks err 'BLAS|integers|never loaded'
ok cc -static -x c - -o static <<<'int main(void) { return 0; }'
ok accsplit run ./static
has err 'never loaded .*linked dynamically'

ok accsplit run --device none ./product
only err 'GEMM: 1 call on the host$'
ok accsplit import "$data/h200.csv" --profile h200
ok accsplit run --only gemm ./product
has err 'GEMM: the accelerator was not used: no call was predicted to be faster'

refuses 2 "only takes cholmod, umfpack, superlu or gemm, not 'lapack'" accsplit run --only gemm,lapack true
refuses 2 "not ''" accsplit run --only gemm, true
ok accsplit run --only gemm printenv LD_PRELOAD
has out '^[^:]*/libaccsplit_preload_gemm.so$'

# On a made-up node whose host takes 100 times as long, nearly all of a large call is saved.
cat >large.c <<'EOF'
#include <stdlib.h>
void cblas_dgemm(int, int, int, int, int, int, double, double *, int, double *, int, double, double *, int);
int main(void)
{
    enum { N = 800 };
    double *a = calloc(N * N, 8), *c = calloc(N * N, 8);
    for (int call = 0; call < 3; call++)
        cblas_dgemm(102, 111, 111, N, N, N, 1, a, N, a, N, 0, c, N);
}
EOF
ok cc large.c -lblas -o large
grep -v '^acc_gemm' "$data/h200.csv" | ok accsplit import - --profile partial
ok accsplit run --profile partial ./large
has err 'GEMM: the accelerator was not used: .*acc_gemm'
figure() {
    sed -nE "s/.*$1.*/\1/p" err
}
is_true() {
    awk "BEGIN { exit !($1) }" || fail "it is not true that $1"
}
awk -F, -v OFS=, '$1 == "cpu_gemm" { $9 *= 100 } $1 !~ /^update/' "$data/h200.csv" >slow.csv
ok accsplit import slow.csv --profile slow
ok accsplit estimate cpu_gemm 800 800 800 --profile slow --format csv
alone=$(sqlite3 :memory: '.import --csv out out' 'SELECT 3 * seconds FROM out')
ok accsplit run --observe --profile slow ./large
saved=$(figure "the prediction for profile 'slow' is a saving of ([-0-9.e]+) s")
is_true "$saved > 0.9 * $alone && $saved < 1.05 * $alone"
is_true "$(figure 'that is ([0-9.e-]+) s') > 0"
is_true "$(figure 'GEMM: .* in ([0-9.e-]+) s') <= $(figure 'of the ([0-9.e-]+) s')"

echo "acc_context,,,,,,,,$(awk "BEGIN { print 0.2 * $alone }")" >>slow.csv
ok accsplit import slow.csv --profile late
ok accsplit run --observe --profile late ./large
is_true "($(figure 'a saving of ([-0-9.e]+) s') - ($saved - 0.2 * $alone)) ^ 2 < (0.02 * $alone) ^ 2"
ok accsplit run --observe --profile absent ./large
has err "GEMM: .*no profile named 'absent'"
lacks err prediction

ok accsplit run --device pool:1 --profile slow ./large
has err 'GEMM: .* Gflop on the host and [1-9][0-9.]* on the pool'
lacks err 'not used|GPU|sav|lost|estimate|predict'
