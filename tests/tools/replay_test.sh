#!/usr/bin/env bash
# Calibration and replay on a real accelerator: the device in the first argument.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
device=$1
needs_device "$device"

ok accsplit calibrate --device "$device" --types sdcz --budget 2
[[ $device == cuda* ]] || lacks out GPU
has out 'Link +[0-9.]+ GB/s to the '
same "$(sql "SELECT count(*) FROM accuracy WHERE kernel IN ('acc_gemm', 'acc_scatter', 'h2d', 'd2h', 'h2d_pageable', 'd2h_pageable', 'acc_launch', 'acc_sync', 'acc_context', 'acc_syrk', 'acc_gemm_nt')")" 44
[[ $device == cuda* ]] || refuses 1 'no profile for this node' accsplit estimate cpu 1 1 1

{
    echo '3 2 4 5 3 2 7 1'
    echo '0 1 4 1 4'
    # The double takes a microsecond for each entry, and this is run hundreds of times.
    if [[ -n ${ACCSPLIT_TEST_ON_DOUBLE:-} ]]; then echo '7 3 10 2 15 4 13 3 9 6'; else echo '70 3 100 20 150 4 130 3 90 60'; fi
    echo "2 2 9 8 19 $(seq -s ' ' 19)"
} >small.trace
for type in s d c z; do
    for mode in resident roundtrip; do
        ok accsplit replay small.trace --device "$device" --type $type --mode $mode --all --check --format csv
        has out '^policy,seconds,predicted_seconds,regret,noise_floor'
        has err 'ran 3 of 4 updates'
        has err 'all (1[89]|2[0-9]|3[0-9]) splits match'
        has err 'Gflop/s'
        holds "count(*) = 10 AND min(0.0 + seconds) > 0 AND min(0.0 + predicted_seconds) > 0 FROM out"
        holds "max(abs(seconds / (SELECT 0.0 + seconds FROM out WHERE policy = 'oracle') / (1 + regret) - 1)) < 1e-4 AND
               count(DISTINCT regret) > 2 AND min(noise_floor != '') FROM out"
    done
done
for mode in resident roundtrip; do
    ok accsplit replay small.trace --device "$device" --type z --mode $mode --triangular --all --check
    has err 'all 1[01] splits match'
done
echo '256 4 900 900 900 900 4 900 900 900 900' >long.trace
cat small.trace >>long.trace
if [[ $device == pool* ]]; then
    ok accsplit replay long.trace --device "$device" --budget 0.1
    has err 'in updates too long for this budget.*--budget [0-9]+ reaches them all'
fi
ok accsplit replay "$data/bcsstk33.trace" --device "$device" --grid 1x4 --budget 0.5 --policy cpu,acc --format csv
holds "group_concat(policy || (regret = '') || (0.0 + panel_return_seconds > 0)) = 'cpu10,acc11' FROM out"
