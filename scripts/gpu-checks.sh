#!/usr/bin/env bash
# Everything that needs a GPU, in stages of under eight minutes each. It runs from the bundle that
# scripts/gpu-bundle.sh makes, goes on after a failure, and exits with 1 if there was one.
#
#   scripts/gpu-checks.sh [STAGE[/CHECK]...]     default: every stage, the most important first
#   scripts/gpu-checks.sh list                   each stage's checks, and their limits in seconds
#
# BUNDLE     the archive or folder (default: build-bundle/bundle.tar.zst)
# OUT        gets gpu-results.tar.gz, which is made again after each check (default: WORK)
# WORK       holds the unpacked bundle, the results and the profile between stages (default: build-gpu)
# DEVICE     cuda:N (default: cuda:0), or pool:N for a rehearsal
# SIDES      of a small, a middling and a large cube (default: 32 64 96)
# CALIBRATE  seconds for the calibration (default: 60)
# PATIENCE   a whole number that multiplies every limit, for a rehearsal on a slow machine (default: 1)
# SKIP_TESTS a pattern for the names of tests to leave out
# shellcheck disable=SC2317 # the checks are called by name
set -uo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
read -r small middling large <<<"${SIDES:-32 64 96}"

# A stage may find itself on a fresh node, so each has time to unpack, and to calibrate if it must.
patience=${PATIENCE:-1} unpacking_seconds=15 killing_seconds=2
checks="\
plans      node          8   describe_node
plans      conformance   40  gpu_tests -R ^(conformance|panel_ops)
plans      calibrate     100 calibrate node
plans      small         20  run_plans $small planned,cpu,acc,cholmod,ssids
plans      middling      50  run_plans $middling planned,cpu
plans      large         90  run_plans $large planned
plans      large-rivals  130 run_plans $large cpu,acc
tests      labelled      440 gpu_tests
cholmod    calibrate     100 calibrate node
cholmod    installed     60  speed_up_cholmod $middling
cholmod    host          30  calibrate host
cholmod    middling      80  benchmark-cholmod.sh cube:$middling
cholmod    large         170 env ROUNDS=1 benchmark-cholmod.sh cube:$large
lu         calibrate     100 calibrate node
lu         small         20  run_plans $small planned,cpu,acc lu
lu         middling      80  run_plans $middling planned,cpu,acc lu
lu         large         130 run_plans $large planned lu
lu         examples      110 env ROUNDS=1 ACCSPLIT_PROFILE=node benchmark-examples.sh $middling $((small * 3 / 2))
sanitizer  memcheck      240 sanitize memcheck .
sanitizer  initcheck     100 sanitize initcheck ^conformance
sanitizer  racecheck     100 sanitize racecheck ^panel_ops
replay     calibrate     100 calibrate node
replay     accuracy      40  env REPLAY=15 benchmarks.sh accuracy
replay     regret        300 benchmarks.sh regret
benchmarks calibrate     100 calibrate node
benchmarks kernels       60  benchmarks.sh kernels
benchmarks predictions   140 env ROUNDS=1 benchmark-predictions.sh
benchmarks executor      90  env MATRICES=cube:$small benchmarks.sh executor
benchmarks instruments   50  benchmarks.sh instruments
solvers    calibrate     100 calibrate node
solvers    superlu       200 env ROUNDS=1 SHARES=0.2 benchmark-superlu.sh $middling
solvers    gemm          150 env ROUNDS=1 benchmarks.sh solvers"

describe_node() {
    uname -a && lscpu && "$BUILD/bin/accsplit" --version
    [[ $DEVICE != cuda* ]] || nvidia-smi -q
    ! { ldd "$BUILD"/installed/{bin/*,lib*/accsplit/*} "$BUILD"/system/* 2>/dev/null || true; } | sort -u | grep 'not found'
}

# The bundle is installed already.
select_tests=(ctest -L gpu --fixture-exclude-any installed)

gpu_tests() {
    local skipped=${SKIP_TESTS:-^$}
    # A pool has no memory of its own to test.
    [[ $DEVICE == cuda* ]] || skipped+='|^instruments\.memory'
    "${select_tests[@]}" --test-dir "$BUILD" -E "$skipped" --timeout $((150 * patience)) --output-on-failure --no-tests=error "$@"
}

# calibrate node|host
calibrate() {
    local options=(--device "$DEVICE" --budget "$CALIBRATE")
    [[ $1 == node ]] || options=(--device none --budget "$(awk "BEGIN { print $CALIBRATE / 4 }")")
    accsplit show --profile "$1" 2>/dev/null || accsplit calibrate --profile "$1" "${options[@]}"
    accsplit export --profile "$1" >"$KEEP/$1.csv"
}

# run_plans SIDE POLICY,... [FORM]
run_plans() {
    local form=${3:-cholesky} matrix=$KEEP/cube$1.mtx
    local result=$KEEP/$form-cube$1-${2//,/-}.csv
    awk -v x="$1" -v y="$1" -v z="$1" -f "$root/scripts/grid.awk" >"$matrix"
    accsplit plan "$matrix" --profile node --device "$DEVICE" --form "$form" --run --rounds 1 --policy "$2" \
        --format csv | tee "$result"
    sqlite3 :memory: ".import --csv /dev/stdin plans" \
        "SELECT group_concat(policy) FROM plans WHERE residual != '' AND residual + 0 < 1e-12" <"$result" |
        tr , '\n' | sort | diff <(tr , '\n' <<<"$2" | sort) - ||
        { echo "Those policies have no small residual." && return 1; }
}

# The example knows nothing of accsplit, and checks its own residual. Only installed files serve it.
speed_up_cholmod() {
    local program=("$BUILD/bin/test.cholmod_poisson" "$1" 4) plain shared
    LD_LIBRARY_PATH=$BUILD/system:$node_libraries
    plain=$("${program[@]}")
    shared=$("$BUILD/installed/bin/accsplit" run --profile node --device "$DEVICE" -- "${program[@]}" 2>&1)
    printf 'By itself:\n%s\nUnder accsplit run:\n%s\n' "$plain" "$shared" |
        awk '{ print } /^factorization 4/ { last[++runs] = $3 } /CHOLMOD: took.* factorization/ { taken = 1 }
            END { printf "The last factorization is %.2f times as fast.\n", last[1] / last[2]; exit !taken || last[2] >= last[1] }'
}

# sanitize TOOL PATTERN: on the matching GPU tests that are programs. Some ask for too much memory on purpose.
sanitize() {
    local command count=0 failed=0 log=$KEEP/sanitizer.log
    [[ $DEVICE == cuda* ]] || { echo "It needs a GPU." && return 77; }
    while read -r command; do
        count=$((count + 1))
        echo "== $command"
        xargs compute-sanitizer --tool "$1" --report-api-errors no --error-exitcode 1 <<<"$command" 2>&1 | tee "$log" || failed=1
        ! grep -q 'Device not supported' "$log" || return 77
    done < <("${select_tests[@]}" --test-dir "$BUILD" -N -V -R "$2" | sed -n 's/^[0-9]*: Test command: \(.*\/bin\/test\.\)/\1/p')
    ((count > 0 && !failed))
}

unpack() {
    BUILD=$(realpath -e "${BUNDLE:-$root/build-bundle/bundle.tar.zst}") || { echo "Run scripts/gpu-bundle.sh first." >&2 && return 1; }
    [[ -d $BUILD ]] && return
    local archive=$BUILD
    BUILD=$WORK/bundle
    rm -rf "$BUILD" && mkdir "$BUILD" && (cd "$BUILD" && timeout $((unpacking_seconds * patience)) cmake -E tar xf "$archive")
}

save_results() {
    tar -cz --exclude='*.mtx' --exclude='*.ordered' -f "$WORK/packing" -C "$WORK" results &&
        mv "$WORK/packing" "$OUT/gpu-results.tar.gz"
}

# run_check STAGE/CHECK SECONDS: in a process of its own, which the limit ends with all its children.
run_check() {
    local log=$KEEP/${1/\//-}.txt start=$SECONDS status=0 verdict
    timeout -k $killing_seconds "$2" "$0" --check "$1" </dev/null >"$log" 2>&1 &
    # It has a process group of its own, so a signal to this script would not reach it.
    trap 'kill $!; wait $!; save_results; exit 1' INT TERM HUP
    wait $! || status=$?
    case $status in
    0) verdict=passed ;;
    77) verdict="not run" ;;
    124 | 137) verdict="FAILED, out of time" ;;
    *) verdict="FAILED with status $status" ;;
    esac
    tail -n 25 "$log" | cut -c 1-200
    verdicts+=("$1: $verdict, $((SECONDS - start)) of $2 s")
    echo "== ${verdicts[-1]}" | tee -a "$KEEP/summary.txt"
    save_results || verdicts+=("$1: FAILED to save the results")
}

set_environment() {
    KEEP=$WORK/results
    export BUILD KEEP SOURCE=$root DEVICE=${DEVICE:-cuda:0} ACCSPLIT_TEST_NEEDS_GPU=1
    export DATA=$BUILD ACCSPLIT_DB=$KEEP/benchmarks.db CALIBRATE=${CALIBRATE:-60} REPLAY=${REPLAY:-2} ROUNDS=3
    export PATH=$BUILD/bin:$root/scripts:$PATH:/usr/local/cuda/bin
    export node_libraries=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/cuda/lib64
    export LD_LIBRARY_PATH=$BUILD/system:$BUILD/lib:$node_libraries
    # An OpenBLAS that does not know the CPU falls back on kernels that are four times slower.
    ! grep -q avx512f /proc/cpuinfo || export OPENBLAS_CORETYPE=${OPENBLAS_CORETYPE:-SkylakeX}
}

case ${1:-} in
list)
    awk -v unpacking=$unpacking_seconds -v killing=$killing_seconds \
        '!seen[$1]++ { print $1, "unpack", unpacking } { print $1, $2, $3 + killing }' <<<"$checks"
    exit
    ;;
--check)
    set -e
    read -ra words < <(awk -v name="$2" '$1 "/" $2 == name' <<<"$checks")
    "${words[@]:3}"
    exit
    ;;
esac

# shellcheck disable=SC2046 # they are words
(($#)) || set -- $(awk '!seen[$1]++ { print $1 }' <<<"$checks")
chosen=()
for name; do
    found=$(awk -v name="$name" '$1 == name || $1 "/" $2 == name { print $1 "/" $2, $3 }' <<<"$checks")
    [[ -n $found ]] || { echo "There is no stage or check '$name'; see '$0 list'." >&2 && exit 2; }
    mapfile -t -O ${#chosen[@]} chosen <<<"$found"
done

WORK=$(realpath -m "${WORK:-$root/build-gpu}")
OUT=${OUT:-$WORK}
mkdir -p "$WORK/results" "$OUT" && unpack || exit
set_environment
verdicts=()
for check in "${chosen[@]}"; do
    run_check "${check% *}" $((${check#* } * patience))
done
printf '%s\n' '' "${verdicts[@]}"
[[ ${verdicts[*]} != *FAILED* ]]
