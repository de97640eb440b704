#!/usr/bin/env bash
# The same programs on SuiteSparse 7, whose prefix is in ACCSPLIT_CONDA_SUITESPARSE.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
prefix=${ACCSPLIT_CONDA_SUITESPARSE:-}
[[ -n $prefix ]] || { echo "skipped: ACCSPLIT_CONDA_SUITESPARSE is not set" && exit 77; }
needs_device pool:1

flags=(-D_GNU_SOURCE -I"$SOURCE" -I"$prefix/include/suitesparse" -L"$prefix/lib" "-Wl,-rpath,$prefix/lib")
sources=("$here"/{abi_check,cases,faults,problem,solves,transcript}.c -lcholmod -lsuitesparseconfig -lm -pthread)
ok "$CC" "${flags[@]}" "${sources[@]}" -o narrow
ok "$CC" "${flags[@]}" -DWIDE "${sources[@]}" -o wide
agrees ./wide pool:1 "${groups[@]}" threads children
solves_agree ./wide
solves_agree ./narrow
agrees ./narrow pool:1 pivots random
spied 'host + acc == 140'

# Plug-ins that are loaded locally, and unloaded, each with a CHOLMOD and a BLAS of its own.
example=(-shared -fPIC -Dmain=solve "$SOURCE/examples/cholmod_poisson.c" -lcholmod)
ok "$CC" "${flags[@]}" "${example[@]}" -o new.so
ok "$CC" -I"$CHOLMOD_INCLUDE" "${example[@]}" -o old.so
with none 1 test.cholmod_plugins ./old.so ./new.so ./old.so ./new.so
spied 'host == 4'
