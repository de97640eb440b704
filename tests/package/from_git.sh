#!/usr/bin/env bash
# Installs the checked-out commit from a git URL as the manual says, removes the sources and the build,
# and runs a CHOLMOD program under that installation. It compiles everything anew, so CI alone runs it.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone -q --depth 1 "file://$root" source
cmake -S source -B build -DCMAKE_INSTALL_PREFIX="$scratch/prefix" -DACCSPLIT_CUDA=OFF >/dev/null
cmake --build build -j "$(nproc)" >/dev/null
cmake --install build >/dev/null
rm -rf source build
cc prefix/share/doc/accsplit/examples/cholmod_poisson.c -I/usr/include/suitesparse -lcholmod -o poisson
bash "$root/tests/package/runs_cholmod.sh" prefix/bin/accsplit node.db ./poisson
