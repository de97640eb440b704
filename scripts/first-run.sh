#!/usr/bin/env bash
# Installs what is missing, builds, calibrates this node, splits a real trace, and times
# unmodified CHOLMOD and UMFPACK programs with and without accsplit.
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
cmake --build build --parallel "$(nproc)" --target accsplit_runtime accsplit_bench >/dev/null

step "Calibrating this node"
build/bin/accsplit calibrate --budget 30 | tee build/first-run.txt

step "The updates of SuperLU_DIST's factorization of bcsstk33, on this node"
show_splits

if grep -q '^Accelerator *none' build/first-run.txt; then
    step "This node has no usable GPU. The same on ANOTHER MACHINE: a recording of an NVIDIA H200 node"
    h200=(--db build/h200.db --profile h200-recording)
    rm -f build/h200.db
    build/bin/accsplit import examples/data/h200.csv "${h200[@]}"
    echo
    show_splits "${h200[@]}"

    step "PREDICTED for that H200 node: the plan for a Cholesky factorization of a 48 x 48 x 48 grid"
    awk -v x=48 -v y=48 -v z=48 -f scripts/grid.awk >build/grid.mtx
    build/bin/accsplit plan build/grid.mtx "${h200[@]}"
fi

step "An unmodified CHOLMOD program under accsplit run"
cc -O2 examples/cholmod_poisson.c -I/usr/include/suitesparse -lcholmod -o build/cholmod_poisson
build/bin/accsplit run -- build/cholmod_poisson 44

step "MEASURED on this node: unmodified programs, with and without accsplit"
BUILD=build ROUNDS=3 scripts/benchmark-examples.sh
