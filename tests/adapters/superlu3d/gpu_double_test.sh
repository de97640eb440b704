#!/usr/bin/env bash
# The solver on the CUDA back end, over its test double: ranks that share GPUs, and a GPU that fails.
# shellcheck source=tests/adapters/superlu3d/common.sh
source "$SOURCE/tests/adapters/superlu3d/common.sh"
forced=(accsplit run --device cuda:0 --force 1 --)

for type in s z d; do
    solves "${forced[@]}" test.superlu3d_double -t $type -d 0.3 9
    offloaded 10 99
done
calls=$(awk '$1 == "double" { print $3 }' out)

# Whichever call fails, the answer is right or there is none.
stopped=0
for call in 1 3 8 $((calls / 7)) $((calls / 3)) $((calls / 2)) $((calls - 20)) $((calls - 1)); do
    job=(DOUBLE_FAILING_CALL="$call" "${forced[@]}" test.superlu3d_double -t d -d 0.3 9)
    if env "${job[@]}" >out 2>err; then
        is_exact 1e-13
    else
        has err 'factors would be wrong, so the job stops: .*cuda'
        lacks out '^error'
        stopped=$((stopped + 1))
    fi
done
((stopped > 1 && stopped < 8)) || fail "$stopped of 8 failures stopped the job"
