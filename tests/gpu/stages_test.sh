#!/usr/bin/env bash
# The GPU checks keep to their time, and give back each result, with stand-ins for the programs.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
checks=$SOURCE/scripts/gpu-checks.sh
export BUNDLE=$PWD/bundle.tar.zst WORK=$PWD/work OUT=$PWD/returned DEVICE=cuda:0 SIDES='2 3 4'

ok "$checks" list
same "$(awk '{ sum[$1] += $3 } END { for (stage in sum) if (sum[stage] >= 480) print stage }' out)" ''
same "$(awk '$1 == "plans" { printf "%s ", $2 }' out)" 'unpack node conformance calibrate small middling large large-rivals '
same "$(head -c 6 out)" 'plans '
refuses 2 "no stage or check 'plan'" "$checks" plan
refuses 1 'gpu-bundle.sh first' "$checks" plans

mkdir -p made/bin
stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"made/bin/$1"
    chmod +x "made/bin/$1"
}
stand_in accsplit "printf 'policy,residual\nplanned,1e-16\ncpu,1e-3\nacc,\n'"
stand_in nvidia-smi "tar -tzf '$OUT/gpu-results.tar.gz' >'$PWD/saved'; exec sleep 60"
stand_in test.right true
stand_in test.wrong 'echo Invalid write; exit 1'
stand_in test.refused 'echo Device not supported; exit 1'
stand_in compute-sanitizer 'shift 6; exec "$@"'
cat >made/CTestTestfile.cmake <<'END'
add_test(conformance "$ENV{BUILD}/bin/test.right" "$ENV{DEVICE}")
add_test(new "$ENV{BUILD}/bin/test.wrong" "$ENV{DEVICE}")
set_tests_properties(conformance new PROPERTIES LABELS gpu)
add_test(panel_ops "$ENV{BUILD}/bin/test.refused")
END
tar -c --zstd -f "$BUNDLE" -C made .

exits 1 "$checks" plans/large plans/middling plans/large-rivals plans/node sanitizer
has out '^plans/large: passed'
has out '^plans/middling: FAILED'
has out '^plans/large-rivals: FAILED'
has out '^plans/node: FAILED, out of time'
has out '^sanitizer/memcheck: FAILED'
has out '^sanitizer/initcheck: passed'
has out '^sanitizer/racecheck: FAILED'
has saved 'results/cholesky-cube4-planned.csv'
same "$(ls "$OUT")" gpu-results.tar.gz
ok tar -xzOf "$OUT/gpu-results.tar.gz" results/sanitizer-memcheck.txt
has out 'Invalid write'

echo 'set_tests_properties(panel_ops PROPERTIES LABELS gpu)' >>made/CTestTestfile.cmake
BUNDLE=made ok "$checks" sanitizer/racecheck
has out '^sanitizer/racecheck: not run'
