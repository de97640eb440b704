#!/usr/bin/env bash
# A program that links the adapter before CHOLMOD. This is the test that sanitizers can follow.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
needs_device pool:1

PRELOAD=''
export LD_LIBRARY_PATH=$PWD/spied
agrees test.cholmod_cases_linked pool:1 "$@"
