# shellcheck shell=bash
# What test.sh and checks.sh share. Warnings are errors in every build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# configure FOLDER OPTION...
configure() {
    cmake -B "$1" -G Ninja -DACCSPLIT_WERROR=ON "${@:2}" | grep 'accsplit:'
}

# Each GPU architecture compiles the kernels once more, so this build has only one.
configure_release() {
    local architecture=90
    ! nvidia-smi -L >/dev/null 2>&1 || architecture=native
    configure build-release -DCMAKE_BUILD_TYPE=Release -DACCSPLIT_TESTS=ON -DACCSPLIT_CUDA="${ACCSPLIT_CUDA:-AUTO}" \
        -DCMAKE_CUDA_ARCHITECTURES="${CUDAARCHS:-$architecture}"
}

compile() {
    cmake --build "$@" | { grep -v '^\[[0-9/]*\] ' || true; }
}

run_tests() {
    ctest --test-dir "$@" --parallel "$(nproc)" --output-on-failure --no-tests=error
}
