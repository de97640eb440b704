#!/usr/bin/env bash
# A program on an older C library, as in a container, runs with the adapters that it inherits.
# ACCSPLIT_CONDA_GLIBC is a conda environment with a sysroot.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
here=$SOURCE/tests/adapters/run

fronts=("$INSTALLED"/lib*/{accsplit/libaccsplit_preload_*,libaccsplit_cholmod}.so)
objdump -p "${fronts[@]}" | grep -E 'NEEDED|required from' >needed
only needed 'NEEDED +lib(c\.so\.6|dl\.so\.2)$'

[[ -n ${ACCSPLIT_CONDA_GLIBC:-} ]] || { echo "skipped: ACCSPLIT_CONDA_GLIBC is not set" && exit 77; }
root=$(echo "$ACCSPLIT_CONDA_GLIBC"/*/sysroot)
old=$root/lib64
# A function that this C library lacks stops the program at its start.
old_system=(env LD_BIND_NOW=1 "$(echo "$old"/ld-linux*)" --library-path "$old:$PWD")
old_cc() {
    ok cc -nodefaultlibs -B"$root/usr/lib64" -L. "$@" "$old"/lib{c.so.6,dl.so.2} "$root/usr/lib64/libc_nonshared.a" \
        -Wl,-rpath-link,"$old"
}

# A BLAS whose GEMM leaves a mark, and a CHOLMOD with a large factor, which answers 7.
echo 'double dasum_(const int *n, const double *x) { return *n == 1 ? *x : 0; }' >dasum.c
old_cc -shared -fPIC -DMARK=5 "$here/marker.c" dasum.c -o libmarker.so
old_cc "$here/product.c" -lmarker -o product
old_cc -shared -fPIC -xc - -xnone -o libsolver.so <<<'int cholmod_factorize_p(void) { return 7; }'
cat >factor.c <<'END'
#include "adapters/cholmod/abi.h"
int cholmod_factorize_p(void *a, void *beta, void *set, size_t size, struct factor *l, void *common);
int main(void)
{
    return cholmod_factorize_p(0, 0, 0, 0, &(struct factor){.is_super = 1, .nsuper = 1, .xsize = 1 << 30}, 0);
}
END
old_cc -I"$SOURCE" factor.c -lsolver -o factor
old_cc -D_GNU_SOURCE -fPIC -pie "$here/probe.c" -o probe

ok accsplit run --device pool:1 --force 1 "${old_system[@]}" ./product
same "$(cat out)" '5 100 100 100 100 100'
has err "GEMM: .*module does not load here: .*GLIBC_"
exits 7 accsplit run --device none "${old_system[@]}" ./factor
has err "CHOLMOD: .*module does not load here: .*GLIBC_"
ok accsplit run "${old_system[@]}" ./probe
same "$(cat out)" has
