#!/usr/bin/env bash
# Installs what is missing, makes one optimised build in build-release, and runs its tests.
#
#   scripts/test.sh [CTEST OPTION...]     such as -R cholmod
#
# With ACCSPLIT_TEST_SKIPS_FAIL set, only the tests that need a GPU may be skipped.
# scripts/checks.sh has the sanitizers, the other builds and the linters.
# shellcheck source=scripts/build-common.sh
source "$(dirname "$0")/build-common.sh"

refuse_skips() {
    local skipped allowed
    skipped=$(sed -n 's/.*<testcase name="\([^"]*\)".* status="notrun".*/\1/p' build-release/results.xml | sort)
    allowed=$(ctest --test-dir build-release -N -L gpu | sed -n 's/^ *Test *#[0-9]*: //p' | sort)
    skipped=$(comm -23 <(echo "$skipped") <(echo "$allowed"))
    [[ -z $skipped ]] || { echo "Skipped, though they need no GPU: $skipped" >&2 && return 1; }
}

scripts/packages.sh test
configure_release
compile build-release
echo "Built at $SECONDS s."
run_tests build-release -LE long --output-junit results.xml "$@"
[[ -z ${ACCSPLIT_TEST_SKIPS_FAIL:-} ]] || refuse_skips
echo "Done in $SECONDS s."
