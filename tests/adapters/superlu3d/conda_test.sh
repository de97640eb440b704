#!/usr/bin/env bash
# conda_test.sh PREFIX: conda-forge's solver, with the adapter for it and with the installed one's.
if [[ -z $1 ]]; then
    [[ -z ${ACCSPLIT_CONDA_SUPERLU:-} ]] || { echo "configure with ACCSPLIT_CONDA_SUPERLU set" && exit 1; }
    echo "skipped: ACCSPLIT_CONDA_SUPERLU names no conda environment" && exit 77
fi
# shellcheck source=tests/adapters/superlu3d/common.sh
source "$SOURCE/tests/adapters/superlu3d/common.sh"
unset OMPI_MCA_oob_tcp_if_include # Open MPI 5 does not start with it
launcher[0]=$1/bin/mpirun
program=test.superlu3d_conda

solves accsplit run --device pool:1 --force 1 -- "$program" 12
has err 'left alone: it is version 9\.[0-9.]+, and the adapter was compiled for 8\.'

cp -r "$INSTALLED" prefix
cp "$BUILD"/lib*/libtest.conda_adapters.so prefix/lib*/accsplit/libaccsplit_adapters.so
PATH=$PWD/prefix/bin:$PATH
agrees_everywhere
