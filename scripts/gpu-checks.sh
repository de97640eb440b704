#!/usr/bin/env bash
# Everything that needs a GPU, in under ten minutes: the gpu tests, compute-sanitizer, a calibration,
# replays, plans, both solvers and the benchmarks. It goes on after a failure, and exits with 1 if there was one.
#
#   scripts/gpu-checks.sh               uses build-release, which `scripts/test.sh release` makes
#   scripts/gpu-checks.sh bundle DIR    copies that build, the libraries that a node may lack, and
#                                       the traces under $DATA to DIR, for a node that cannot build
#   BUILD=DIR scripts/gpu-checks.sh     uses such a bundle
#
# DATA and DEVICE (default: cuda:0) are as for benchmarks.sh, and GRIDS (default: 64x64x64).
# Results are kept in $OUT (default: build-gpu-results).
set -uo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
BUILD=$(realpath "${BUILD:-$root/build-release}")

if [[ ${1:-} == bundle ]]; then
    set -e
    mkdir -p "${2:?a folder}"/{bin,lib,system,traces}
    cp -a "$BUILD"/bin/{accsplit,accsplit-bench,accsplit-ktimer-bench} "$2/bin"
    cp -a "$BUILD"/bin/test.{plan_benchmark,conformance,panel_ops,exec.property,exec.cholesky,block_lu,gemm_caller,instruments.memory} "$2/bin"
    cp -a "$BUILD"/bin/test.cholmod_{cases,cases_wide,timer} "$2/bin"
    cp -a "$BUILD"/lib/{accsplit,libaccsplit*.so*,libtest.{cholmod_spy,failing_malloc,analysis_clock}.so} "$2/lib"
    rm -f "$2/lib/accsplit/accsplit-analyse-lu"
    cp -a "$BUILD"/bin/test.{superlu3d,superlu_poisson} "$2/bin"
    cp -a "$BUILD"/lib/libtest.superlu3d_skip.so "$2/lib"
    cp "$(command -v sqlite3)" "$2/bin"
    # The node must have the compilers' run times, CUDA, Open MPI, hwloc and libxml2. The OpenBLAS that CHOLMOD
    # gets here comes first, and serves under all its names.
    ldd "$2"/bin/test.cholmod_timer "$2"/bin/* "$2"/lib/accsplit/* | awk '$3 ~ /^\// && !seen[$1]++ { print $1, $3 }' |
        grep -Ev '^lib(accsplit|test\.|(c|m|dl|rt|util|pthread)\.|stdc|gcc_s|gfortran|quadmath|cu[bds]|nv)' |
        grep -Ev '^lib(mpi|open-|event|hwloc|udev|xml2|icu|blas|lapack)' |
        while read -r name path; do cp -L "$path" "$2/system/$name"; done
    ln -sf libopenblas.so.0 "$2/system/libblas.so.3"
    ln -sf libopenblas.so.0 "$2/system/liblapack.so.3"
    strip --strip-unneeded "$2"/bin/*
    [[ -z ${DATA:-} ]] || cp "$DATA"/traces/*.trace "$2/traces"
    exit
fi

if [[ -d $BUILD/system ]]; then
    export LD_LIBRARY_PATH=$BUILD/system:$BUILD/lib:/usr/local/cuda/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export DATA=${DATA:-$BUILD}
fi
# An OpenBLAS that does not know the CPU falls back on kernels that are four times slower.
grep -q avx512f /proc/cpuinfo && export OPENBLAS_CORETYPE=${OPENBLAS_CORETYPE:-SkylakeX}
KEEP=$(realpath -m "${OUT:-$root/build-gpu-results}")
export BUILD KEEP SOURCE=$root DEVICE=${DEVICE:-cuda:0} ACCSPLIT_TEST_NEEDS_GPU=1
mkdir -p "$KEEP"
rm -f "$KEEP/benchmarks.db"
results=()

# check NAME SECONDS COMMAND...
check() {
    local verdict=passed left=$((570 - SECONDS))
    ((left > 0)) || { results+=("$1: FAILED, as no time was left") && return; }
    timeout $((left < $2 ? left : $2)) "${@:3}" >"$KEEP/$1.txt" 2>&1 || verdict="FAILED with status $?"
    [[ $verdict == passed ]] || tail -n 15 "$KEEP/$1.txt"
    results+=("$1: $verdict")
}

for test in conformance panel_ops exec.property exec.cholesky; do
    check "$test" 40 "$BUILD/bin/test.$test" "$DEVICE"
done
[[ $DEVICE != cuda* ]] || check memory-test 30 "$BUILD/bin/test.instruments.memory" "$DEVICE"
if [[ $DEVICE == cuda* ]] && command -v compute-sanitizer >/dev/null; then
    # One test asks for more memory than there is, on purpose.
    for run in memcheck:conformance initcheck:conformance memcheck:panel_ops racecheck:panel_ops; do
        check "${run/:/-}" 25 compute-sanitizer --tool "${run%:*}" --report-api-errors no --error-exitcode 1 \
            "$BUILD/bin/test.${run#*:}" "$DEVICE"
    done
else
    results+=("compute-sanitizer: not run, as it needs to be installed and a cuda DEVICE")
fi
check replay-test 40 bash "$root/tests/tools/replay_test.sh" "$DEVICE"
check run-test 40 bash "$root/tests/adapters/blas/run_test.sh" "$DEVICE"
check cholmod-test 40 env ADAPTER="$BUILD/lib/libaccsplit_cholmod.so" SPY="$BUILD/lib/libtest.cholmod_spy.so" \
    FAILING_MALLOC="$BUILD/lib/libtest.failing_malloc.so" bash "$root/tests/adapters/cholmod/debian_test.sh" "$DEVICE"

# The profile serves all the benchmarks, which come in the order of their weight.
export ACCSPLIT_DB=$KEEP/benchmarks.db GRIDS=${GRIDS:-64x64x64} REPLAY=2 TURNS=2 ROUNDS=1
check calibrate 60 "$BUILD/bin/accsplit" calibrate --device "$DEVICE" --budget 40 --profile node
"$BUILD/bin/accsplit" export --profile node >"$KEEP/profile.csv"
check calibrate-host 20 "$BUILD/bin/accsplit" calibrate --device none --budget 10 --profile host
check cholmod 90 env DB="$ACCSPLIT_DB" "$root/scripts/benchmark-cholmod.sh" "cube:${GRIDS%%x*}"
cat "$KEEP/cholmod.txt"
check superlu 110 env DB="$ACCSPLIT_DB" SHARES=0.2 "$root/scripts/benchmark-superlu.sh" "${GRIDS%%x*}"
cat "$KEEP/superlu.txt"
for section in plans executor kernels accuracy regret instruments solvers; do
    check "$section" 120 "$root/scripts/benchmarks.sh" "$section"
    cat "$KEEP/$section.txt"
done
printf '%s\n' '' "${results[@]}"
[[ ${results[*]} != *FAILED* ]]
