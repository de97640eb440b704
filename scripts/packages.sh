#!/usr/bin/env bash
# Installs whichever of accsplit's Debian packages are missing. It uses sudo unless run as root.
#
#   scripts/packages.sh build     what the command and the libraries need
#   scripts/packages.sh test      also the optional parts, and what the tests and checks need
set -euo pipefail

packages=(gcc g++ make cmake pkgconf libsqlite3-dev libopenblas-openmp-dev libhwloc-dev libcsv-dev
    gnuplot-nox libarchive-dev libmagic-dev libsuitesparse-dev libmetis-dev)
if [[ ${1:?build or test} == test ]]; then
    packages+=(libcmocka-dev sqlite3 git ninja-build locales bsdutils gfortran zstd
        clang clang-format clang-tidy libclang-rt-dev libomp-dev shellcheck mypy flake8 python3
        libblis-openmp-dev libblas-test libsuperlu-dist-dev libmumps-seq-dev
        libopenmpi-dev openmpi-bin libtrilinos-kokkos-dev chromium groff-base time
        libopenblas64-openmp-dev libopenblas0-pthread libopenblas0-serial libgsl-dev
        libeigen3-dev libceres-dev octave freefem++ libfreefem++ python3-cvxopt xz-utils zip procps)
fi

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install the likes of: ${packages[*]}" >&2
    exit 0
fi
missing=()
for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}" >&2
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
((EUID == 0)) || apt=(sudo "${apt[@]}")
"${apt[@]}" update || echo "Some package lists could not be updated; trying with those at hand." >&2
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
