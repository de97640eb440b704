#!/usr/bin/env bash
# Checks the format of all C, C++ and CUDA, and runs clang-tidy and shellcheck.
#
#   scripts/lint.sh BUILD [FILE...]      BUILD is a configured build folder
set -euo pipefail
build=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."

files=("$@")
(($#)) || mapfile -t files < <(find . -path './build*' -prune -o -path ./.git -prune -o -type f -printf '%P\n' | sort)

matching() {
    printf '%s\n' "${files[@]}" | grep -E "$1" || true
}

matching '\.(c|h|cu|cpp)$' | xargs -r clang-format --dry-run -Werror
matching '\.(sh|sbatch)$|^\.ci/run$' | xargs -r shellcheck -x

# The kernels are checked as part of the CUDA double, which compiles them as C++. A file that this
# build leaves out, for want of a dependency, cannot be parsed. The largest go first, so that the cores end together.
matching '\.(c|cpp)$' | { grep -v '^tests/programs/' || true; } | while read -r file; do
    if grep -qF "\"file\": \"$PWD/$file\"" "$build/compile_commands.json"; then
        echo "$file"
    else
        echo "lint: clang-tidy skips $file, which $build does not compile" >&2
    fi
done | xargs -r ls -S | xargs -r -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build" 2> >(grep -v 'warnings\? generated' >&2)

# Only benchmark-programs.sh compiles these.
matching '^tests/programs/.*\.cpp$' | xargs -r -P "$(nproc)" -I{} clang-tidy --quiet {} -- -std=c++17 \
    -isystem /usr/include/eigen3 -isystem /usr/include/suitesparse 2> >(grep -v 'warnings\? generated' >&2)

python=$(matching '\.py$')
[[ -z $python ]] || { xargs mypy --strict --cache-dir "$build/mypy" <<<"$python" && xargs flake8 --max-line-length 100 <<<"$python"; }
