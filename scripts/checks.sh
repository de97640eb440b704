#!/usr/bin/env bash
# The checks beyond scripts/test.sh, which installs what they need.
#
#   scripts/checks.sh [PART...]     of: double sanitizers portability fuzz lint (default: all)
# shellcheck source=scripts/build-common.sh
source "$(dirname "$0")/build-common.sh"

part_double() {
    configure_release >/dev/null
    compile build-release
    # Without CUDA there is no double, and so no such test.
    ctest --test-dir build-release -L long --output-on-failure
}

part_sanitizers() {
    # This is also the build that compiles the kernels for every GPU architecture.
    configure build-asan -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1' -DCMAKE_CXX_FLAGS='-O1 -g1' \
        -DACCSPLIT_SANITIZE=address,undefined
    compile build-asan
    run_tests build-asan
    configure build-tsan -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 -DACCSPLIT_SANITIZE=thread -DACCSPLIT_CUDA=OFF
    compile build-tsan --target threads_tests
    # This ThreadSanitizer predates the wider address randomisation of recent kernels.
    setarch -R ctest --test-dir build-tsan -L threads --parallel "$(nproc)" --output-on-failure --no-tests=error
}

part_portability() {
    # Clang, BLIS, and no CUDA Toolkit.
    configure build-clang -DCMAKE_C_COMPILER=clang -DBLA_VENDOR=FLAME -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
    compile build-clang --target accsplit_command test.conformance test.partition.split
    run_tests build-clang -R 'conformance.pool1|partition.split|tools.replay.pool'

    # Through FetchContent, with nothing but SQLite to be found, and with the sources gone afterwards.
    local folder=$PWD/build-fetch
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

    bash tests/package/from_git.sh
}

part_fuzz() {
    scripts/fuzz.sh
}

part_lint() {
    configure_release >/dev/null
    scripts/lint.sh build-release
}

# The fuzzer and the linters time nothing, so they take whatever time the other parts leave idle.
part_all() {
    configure_release >/dev/null
    compile build-release
    set -m # for a process group, which can be ended as one if another part fails
    nice -n 19 bash -c 'scripts/fuzz.sh && scripts/lint.sh build-release' >build-release/lint.log 2>&1 &
    set +m
    local beside=$! status=0
    # shellcheck disable=SC2064 # the variable is local
    trap "kill -- -$beside 2>/dev/null || true" EXIT
    run_parts double sanitizers portability
    wait $beside || status=$?
    printf '\n== fuzz and lint\n'
    cat build-release/lint.log
    return $status
}

run_parts() {
    for part; do
        printf '\n== %s (at %d s)\n' "$part" $SECONDS
        "part_$part"
    done
}

run_parts "${@:-all}"
echo "Done in $SECONDS s."
