#!/usr/bin/env bash
# What the adapter takes, what it keeps for the next time, and when it starts the accelerator.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
needs_device pool:1

same "$(objdump -p "$ADAPTER" | grep -Ei 'NEEDED.*(libcholmod|blas|lapack|omp|cuda)' || true)" ''
same "$(nm -D --defined-only "$ADAPTER" | grep -cv ' cholmod_' || true)" 0

with none 0 test.cholmod_poisson 20 4
spied 'plans == 1 && opens == 1 && host == 4 && starts == 0'
with pool:1 1 test.cholmod_poisson 20 4
spied 'plans == 1 && opens == 1 && acc == 4 && starts == 1'

# Too small and simplicial, for which the module is not even loaded, and without a profile.
with none 0 test.cholmod_poisson 9
lacks err spy:
with none 1 test.cholmod_poisson 3
lacks err spy:
ACCSPLIT_PROFILE='' ACCSPLIT_DB=absent.db with none 0 test.cholmod_poisson 20 1
spied 'plans == 0'
lacks err accsplit

# A version that it does not know.
echo 'int cholmod_l_version(int *v) { v[0] = 6, v[1] = 1, v[2] = 2; return 6001; }' >version.c
ok "$CC" -shared -fPIC version.c -o version.so
PRELOAD="$PWD/version.so $ADAPTER" with none 1 test.cholmod_poisson 20 2
spied 'plans == 0'
same "$(grep -c 'CHOLMOD 6.1.2 is left alone' err)" 1
