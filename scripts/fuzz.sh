#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer. Keep what it finds in tests/robust/fuzz/corpus.
#
#   scripts/fuzz.sh [RUNS]
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p build-fuzz/corpus
clang -std=c11 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
    -DACCSPLIT_VERSION='"fuzz"' -I. -Iinclude tests/robust/fuzz/harness.c formats/*.c \
    base/{device_name,error,util}.c model/*.c model/fit/*.c partition/update/*.c -lcsv -lm \
    -o build-fuzz/fuzz
build-fuzz/fuzz -seed=1 -runs="${1:-20000}" -max_len=2048 -artifact_prefix=build-fuzz/ -verbosity=0 \
    -print_final_stats=1 build-fuzz/corpus tests/robust/fuzz/corpus
