#!/usr/bin/env bash
# Installs what is missing, builds, calibrates this node, and splits a real trace.
set -euo pipefail
cd "$(dirname "$0")/.."
trace=examples/data/bcsstk33.trace

step() {
    printf '\n== %s\n' "$*"
}

show_splits() {
    build/bin/accsplit partition "$trace" "$@"
    echo
    build/bin/accsplit partition "$trace" "$@" --steps 2>/dev/null | sed -n '1p;181,190p'
}

step "Building"
scripts/packages.sh build
cmake -B build -DCMAKE_BUILD_TYPE=Release -DACCSPLIT_COMMAND=ON | grep 'accsplit:'
cmake --build build --parallel "$(nproc)" --target accsplit_runtime >/dev/null

step "Calibrating this node"
build/bin/accsplit calibrate --budget 30 | tee build/first-run.txt

step "The updates of SuperLU_DIST's factorization of bcsstk33, on this node"
show_splits

if grep -q '^Accelerator *none' build/first-run.txt; then
    step "This node has no usable GPU. The same on ANOTHER MACHINE: a recording of an NVIDIA H200 node"
    rm -f build/h200.db
    build/bin/accsplit import examples/data/h200.csv --db build/h200.db --profile h200-recording
    echo
    show_splits --db build/h200.db --profile h200-recording
fi
