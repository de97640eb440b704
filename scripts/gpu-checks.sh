#!/usr/bin/env bash
# Everything that needs a GPU, in under ten minutes: the gpu tests, compute-sanitizer, a calibration,
# replays and the benchmarks. It goes on after a failure, and exits with 1 if there was one.
#
#   scripts/gpu-checks.sh               uses build-release, which `scripts/test.sh release` makes
#   scripts/gpu-checks.sh bundle DIR    copies that build, the libraries that a node may lack, and
#                                       the traces under $DATA to DIR, for a node that cannot build
#   BUILD=DIR scripts/gpu-checks.sh     uses such a bundle
#
# DATA and DEVICE (default: cuda:0) are as for benchmarks.sh.
# Results are kept in $OUT (default: build-gpu-results).
set -uo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
BUILD=$(realpath "${BUILD:-$root/build-release}")

if [[ ${1:-} == bundle ]]; then
    set -e
    mkdir -p "${2:?a folder}"/{bin,lib,system,traces}
    cp -a "$BUILD"/bin/{accsplit,accsplit-bench,accsplit-ktimer-bench} "$2/bin"
    cp -a "$BUILD"/bin/test.{conformance,panel_ops,exec.property,exec.cholesky,block_lu,gemm_caller,instruments.memory} "$2/bin"
    cp -a "$BUILD"/bin/test.cholmod_{cases,timer} "$2/bin"
    cp -a "$BUILD"/lib/{accsplit,*.so*} "$2/lib"
    [[ ! -x $BUILD/bin/test.mumps_poisson ]] || cp "$BUILD/bin/test.mumps_poisson" "$2/bin"
    cp "$(command -v sqlite3)" "$2/bin"
    ldd "$2"/bin/* "$2"/lib/accsplit/libaccsplit_system_blas.so |
        awk '$1 ~ /^lib((open)?blas|lapack|csv|cmocka|sqlite3|gfortran|quadmath|hwloc|readline|.*mumps|.*scotch|pord|mpiseq)/ && !seen[$1]++ { print $3 }' |
        xargs cp -L -t "$2/system"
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

check conformance 30 "$BUILD/bin/test.conformance" "$DEVICE"
[[ $DEVICE != cuda* ]] || check memory-test 30 "$BUILD/bin/test.instruments.memory" "$DEVICE"
if [[ $DEVICE == cuda* ]] && command -v compute-sanitizer >/dev/null; then
    # One test asks for more memory than there is, on purpose.
    for tool in memcheck initcheck; do
        check "$tool" 40 compute-sanitizer --tool "$tool" --report-api-errors no --error-exitcode 1 \
            "$BUILD/bin/test.conformance" "$DEVICE"
    done
else
    results+=("compute-sanitizer: not run, as it needs to be installed and a cuda DEVICE")
fi
check replay-test 60 bash "$root/tests/tools/replay_test.sh" "$DEVICE"
check run-test 60 bash "$root/tests/adapters/blas/run_test.sh" "$DEVICE"
export CALIBRATE=40 REPLAY=2 TURNS=2
for section in kernels accuracy regret instruments solvers; do
    check "$section" 240 "$root/scripts/benchmarks.sh" "$section"
    cat "$KEEP/$section.txt"
done
printf '%s\n' '' "${results[@]}"
[[ ${results[*]} != *FAILED* ]]
