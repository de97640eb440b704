#!/usr/bin/env bash
# A program that links the adapter before UMFPACK. This is the test that sanitizers can follow.
# shellcheck source=tests/adapters/umfpack/common.sh
source "$SOURCE/tests/adapters/umfpack/common.sh"

ACCSPLIT_DEVICE=none ACCSPLIT_FORCE=1 ok test.umfpack_linked "$@"
