#!/usr/bin/env bash
# Installs what is missing, and runs the tests and checks. Warnings are errors in every build.
#
#   scripts/test.sh [PART...]     of: release sanitizers portability fuzz lint (default: all)
#
# With ACCSPLIT_TEST_SKIPS_FAIL set, only the tests that need a GPU may be skipped.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

# configure FOLDER OPTION...
configure() {
    cmake -B "$1" -G Ninja -DACCSPLIT_WERROR=ON "${@:2}" | grep 'accsplit:'
}

compile() {
    cmake --build "$@" | { grep -v '^\[[0-9/]*\] ' || true; }
}

run_tests() {
    ctest --test-dir "$@" --parallel "$(nproc)" --output-on-failure --no-tests=error
}

# refuse_skips FOLDER
refuse_skips() {
    local skipped allowed
    skipped=$(sed -n 's/.*<testcase name="\([^"]*\)".* status="notrun".*/\1/p' "$1/results.xml" | sort)
    allowed=$(ctest --test-dir "$1" -N -L gpu | sed -n 's/^ *Test *#[0-9]*: //p' | sort)
    skipped=$(comm -23 <(echo "$skipped") <(echo "$allowed"))
    [[ -z $skipped ]] || { echo "Skipped, though they need no GPU: $skipped" >&2 && return 1; }
}

configure_release() {
    configure build-release -DCMAKE_BUILD_TYPE=Release -DACCSPLIT_TESTS=ON -DACCSPLIT_CUDA="${ACCSPLIT_CUDA:-AUTO}"
}

part_release() {
    configure_release
    compile build-release
    run_tests build-release --output-junit results.xml
    [[ -z ${ACCSPLIT_TEST_SKIPS_FAIL:-} ]] || refuse_skips build-release
}

part_sanitizers() {
    configure build-asan -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O2 -g1' -DCMAKE_CXX_FLAGS='-O2 -g1' \
        -DACCSPLIT_SANITIZE=address,undefined -DCMAKE_CUDA_ARCHITECTURES=80
    compile build-asan
    run_tests build-asan
    configure build-tsan -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 -DACCSPLIT_SANITIZE=thread -DACCSPLIT_CUDA=OFF
    compile build-tsan --target threads_tests
    # This ThreadSanitizer predates the wider address randomisation of recent kernels.
    setarch -R ctest --test-dir build-tsan -L threads --output-on-failure --no-tests=error
}

part_portability() {
    # Clang, BLIS, and no CUDA Toolkit.
    configure build-clang -DCMAKE_C_COMPILER=clang -DBLA_VENDOR=FLAME -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
    compile build-clang --target accsplit_command test.conformance test.partition.split
    run_tests build-clang -R 'conformance.pool1|partition.split|tools.replay.pool'

    # Through FetchContent, with nothing but SQLite to be found, and with the sources gone afterwards.
    local folder=$root/build-fetch
    rm -rf "$folder" && mkdir -p "$folder/repository"
    tar -c --exclude='./build*' --exclude=./.git . | tar -x -C "$folder/repository"
    git -C "$folder/repository" init -q
    git -C "$folder/repository" add -A
    git -C "$folder/repository" -c user.name=test -c user.email=test@localhost commit -qm snapshot
    configure "$folder/build" -S tests/package/fetch -DURL="file://$folder/repository" \
        -DCMAKE_DISABLE_FIND_PACKAGE_{BLAS,OpenMP,MPI,CUDAToolkit}=ON
    compile "$folder/build"
    cmake --install "$folder/build" --prefix "$folder/prefix" >/dev/null
    rm -rf "$folder/build" "$folder/repository"
    build-clang/bin/accsplit import examples/data/h200.csv --db "$folder/h200.db" >/dev/null
    ACCSPLIT_DB=$folder/h200.db ACCSPLIT_PROFILE=h200 "$folder/prefix/bin/split" | grep '^offload 4 of 4'
}

part_fuzz() {
    scripts/fuzz.sh
}

part_lint() {
    configure_release >/dev/null
    scripts/lint.sh build-release
}

scripts/packages.sh test
(($#)) || set -- release sanitizers portability fuzz lint
for part; do
    printf '\n== %s (at %d s)\n' "$part" $SECONDS
    "part_$part"
done
echo "Done in $SECONDS s."
