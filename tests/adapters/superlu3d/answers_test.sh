#!/usr/bin/env bash
# The installed solver's answers with and without the adapter, preloaded and linked.
# shellcheck source=tests/adapters/superlu3d/common.sh
source "$SOURCE/tests/adapters/superlu3d/common.sh"

agrees_everywhere

# These tests would notice a lost update.
ok env LD_PRELOAD="$BUILD/lib/libtest.superlu3d_skip.so" test.superlu3d 14
has out 'error [0-9.]+e[-+]0[0-3] '

solves accsplit run --device none -- test.superlu3d -d 0.6 -r 2 16
has err 'SuperLU_DIST: timed 2 factorizations'
lacks err 'accelerator|pool'

# Linked, it follows the environment. It keeps the remaining part from the solver's own loop.
solves LD_PRELOAD="$BUILD/lib/libtest.superlu3d_skip.so" ACCSPLIT_DEVICE=pool:1 ACCSPLIT_FORCE=0.5 \
    LD_LIBRARY_PATH="$(echo "$INSTALLED"/lib*)" test.superlu3d_linked -r 2 14
[[ ! -s err ]] || fail "the linked adapter was not quiet"

# On a small stack, with an error of the dynamic linker pending.
ok accsplit import "$data/h200.csv"
solves accsplit run --device pool:1 --force 0.5 -- test.superlu3d_around 12
offloaded 10 99
has out '^dlerror was kept'
