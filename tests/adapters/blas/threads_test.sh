#!/usr/bin/env bash
# The GEMM adapter and a pool, called from several threads of a program with this build's sanitizer.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
needs_device pool:1

# The program's child starts a pool of its own.
exits 42 accsplit run --only gemm --device pool:1 --force 0.4 -- test.gemm_caller
has out '^0 wrong'
has err 'and 405 shared'
lacks err Sanitizer
