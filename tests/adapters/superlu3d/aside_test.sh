#!/usr/bin/env bash
# Solvers and drivers that the adapter must leave alone, and say so.
# shellcheck source=tests/adapters/superlu3d/common.sh
source "$SOURCE/tests/adapters/superlu3d/common.sh"
forced=(accsplit run --device pool:1 --force 1)

for case in 'WIDE:it has 64-bit indices' 'GPU:use a GPU itself' 'SYMBOLIC:-Bsymbolic-functions'; do
    ok "test.other_caller_${case%%:*}"
    ok "${forced[@]}" -- "test.other_caller_${case%%:*}"
    has err "left alone: .*${case#*:}"
done
ok env LD_PRELOAD="$(echo "$INSTALLED"/lib*/libaccsplit_superlu3d.so)" test.other_caller_WIDE
same "$(grep -c 'left alone' err)" 1

solves LD_PRELOAD="$BUILD/lib/libtest.superlu3d_hide.so" "${forced[@]}" -- test.superlu3d 12
has err 'left alone: it does not call dDiagFactIBCast'
lacks err 'SuperLU_DIST: .* used the pool'

solves "${forced[@]}" --only gemm -- test.superlu3d 12
lacks err SuperLU_DIST

# A program without a solver loads the adapter, and none of the solver's libraries with it.
ok "${forced[@]}" -- cat /proc/self/maps
has out libaccsplit_preload_superlu
lacks out 'libmpi|libsuperlu_dist|libgomp'
