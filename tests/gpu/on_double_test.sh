#!/usr/bin/env bash
# The tests that are labelled `gpu`, as a GPU's node runs them: from a bundle, here on the CUDA double.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
export BUNDLE=$PWD/bundle WORK=$PWD/work OUT=$PWD/returned DEVICE=cuda:0 ACCSPLIT_TEST_ON_DOUBLE=1

ok env -u DATA "$SOURCE/scripts/gpu-bundle.sh" "$BUNDLE"
# Writing into the file reaches both of its names.
cat "$BUNDLE"/lib*/libtest.cuda_double_front.so >"$(find "$BUNDLE/installed" -name libaccsplit_cuda.so)"

# Those with a twin that links the double are not run twice.
twins=$(ctest --test-dir "$BUNDLE" -N | sed -n 's/.*: \(.*\)\.double$/\1.cuda0?/p' | paste -sd '|')
SKIP_TESTS="^($twins)\$" CALIBRATE=1 SIDES='10 11 12' PATIENCE=10 \
    "$SOURCE/scripts/gpu-checks.sh" tests plans/calibrate plans/small lu/small || fail "$(cat work/results/tests-labelled.txt)"
ok tar -xzf "$OUT/gpu-results.tar.gz"
only results/summary.txt ': passed'
for name in adapters.blas.run adapters.cholmod adapters.umfpack tools.replay; do
    has results/tests-labelled.txt "$name.cuda .*Passed"
done
lacks results/tests-labelled.txt 'Skipped'
has results/node.csv '^acc_gemm,d,'
