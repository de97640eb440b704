#!/usr/bin/env bash
# A program that asks whether it has a BLAS or a solver hears the same under accsplit run as alone.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
here=$SOURCE/tests/adapters/run

for linking in -Wl,-z,norelro -Wl,-z,relro,-z,now; do
    ok cc -D_GNU_SOURCE -fPIC -pie $linking "$here/probe.c" -ldl -o bare
    ok accsplit run ./bare
    same "$(cat out)" has
done
ok cc -D_GNU_SOURCE -fPIC -pie "$here/probe.c" -Wl,--no-as-needed -lblas -ldl -o with_blas
ok accsplit run ./with_blas
same "$(cat out)" "$(./with_blas)"
has out 'weak:dgemm_ .*table:dgemm_ dlsym:dgemm_'
lacks out 'cholmod|pdgssvx3d'

# A weak reference to a BLAS that is there still reaches the adapter.
echo '#pragma weak dgemm_' >weak.h
ok cc -include weak.h -fPIC -pie "$here/product.c" -Wl,--no-as-needed -lblas -o weak
ok accsplit run ./weak
has err 'GEMM: 1 call'

# A plug-in's is bound to the adapter even without a BLAS, and then gets its product all the same.
ok cc "$here/loader.c" -ldl -o loader
ok cc -include weak.h -shared -fPIC "$here/product.c" -o weak.so
ok accsplit run ./loader call ./weak.so
same "$(cat out)" '114 115 120 121 126 127'
ok cc -std=gnu11 -D_GNU_SOURCE -I"$SOURCE" "$SOURCE/tests/adapters/blas/gemm_caller.c" -pthread -lm \
    -shared -fPIC -Dmain=multiply -o every_form.so
ok accsplit run ./loader call ./every_form.so
has out '^0 wrong'
