#!/usr/bin/env bash
# Packs a build that has the tests for scripts/gpu-checks.sh, so that the GPU's node needs no build.
#
#   scripts/gpu-bundle.sh [DESTINATION]     a folder, or an archive that ends in .tar.zst
#                                           (default: build-bundle/bundle.tar.zst)
#
# BUILD is the build folder (default: build-release), and DATA a folder with traces/ and matrices/ to take along.
# The node needs CMake, CUDA, Open MPI, hwloc and the compilers' run times.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "${BUILD:-$root/build-release}" && pwd)
destination=$(realpath -m "${1:-$root/build-bundle/bundle.tar.zst}")
most_bytes=$((30 << 20))

mkdir -p "${destination%/*}"
bundle=$(mktemp -d "$destination.XXXXXX")
trap 'rm -rf "$bundle"' EXIT

# The installed product, and around a second name for each of its files, what only the tests need.
copy_programs() {
    cmake --install "$build" --prefix "$bundle/installed" >/dev/null
    cp -al "$bundle"/installed/{bin,lib*} "$bundle"
    (cd "$build" && tar -c --exclude='*.a' --exclude='*conda*' bin lib*) | tar -x --skip-old-files -C "$bundle"
    cp "$(command -v sqlite3)" "$(command -v xz)" "$bundle/bin"
    local reference
    reference=$(dirname "$(find /usr/lib -name xblat3d -print -quit)")
    mkdir "$bundle/reference-blas"
    cp "$reference"/{x*blat3*,?blat3.in,?in3,libblas.so.3} "$bundle/reference-blas"
}

# The command's own OpenBLAS comes first, and serves under all its names.
copy_libraries() {
    local name path on_node='accsplit|test\.|(c|m|dl|rt|util|pthread)\.|stdc|gcc_s|gfortran|quadmath|cu[bds]|nv'
    on_node+='|mpi|open-|event|hwloc|udev|xml2|icu|tinfo|z\.|lzma|zstd|bz2|lz4|acl|blas|lapack'
    mkdir "$bundle/system"
    { ldd "$build"/lib*/accsplit/libaccsplit_system_blas.so; find "$bundle"/{bin,lib*} -type f -exec ldd {} + || true; } 2>/dev/null |
        awk '$3 ~ /^\// && !seen[$1]++ { print $1, $3 }' | grep -Ev "^lib($on_node)" |
        while read -r name path; do cp -L "$path" "$bundle/system/$name"; done
    ln -s libopenblas.so.0 "$bundle/system/libblas.so.3"
    ln -s libopenblas.so.0 "$bundle/system/liblapack.so.3"
}

# CTest's own list, with its labels, for whichever folders and device the node has.
copy_tests() {
    local text
    text=$(find "$build/tests" -name CTestTestfile.cmake -print0 | sort -z | xargs -0 grep -hv '^subdirs(\|^#')
    text=${text//"$build"/\$ENV\{BUILD\}}
    text=${text//"$root"/\$ENV\{SOURCE\}}
    text=${text//TIMEOUT \"600\"/} # it would override the checks' own
    echo "${text//\"cuda:0\"/\"\$ENV\{DEVICE\}\"}" >"$bundle/CTestTestfile.cmake"
}

copy_programs
copy_libraries
copy_tests
[[ -z ${DATA:-} ]] || cp -rL --no-preserve=mode "$DATA"/{traces,matrices} "$bundle"

if [[ $destination != *.tar.zst ]]; then
    mv -T "$bundle" "$destination"
    exit
fi
tar -c --sort=name -C "$bundle" . | zstd -q -f -T0 -12 --long=27 -o "$destination"
bytes=$(stat -c %s "$destination")
echo "$destination: $((bytes >> 20)) MiB"
((bytes < most_bytes)) || { echo "That is too large: the limit is $((most_bytes >> 20)) MiB." >&2 && exit 1; }
